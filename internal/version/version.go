// Package version says which build of vcdebug is running.
package version

import "runtime/debug"

// Volcano is the release whose decisions this build reproduces.
const Volcano = "v1.15.1"

// Unknown is the version of a build that names none.
const Unknown = "devel"

// release is set by the Makefile, through the linker.
var release string

// String returns the release, or else the module version that go install
// recorded, or else [Unknown].
func String() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return Unknown
}
