// Package livetest tests the plugin, as a program, against a real API server.
package livetest
