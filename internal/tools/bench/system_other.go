//go:build !linux

package main

import "os"

// Memory and the processor's name are reported on Linux only.

func peakOfRunning(int) int64            { return 0 }
func peakOfEnded(*os.ProcessState) int64 { return 0 }
func processorName() string              { return "" }
