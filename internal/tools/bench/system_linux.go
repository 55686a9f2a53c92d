package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// peakOfRunning returns the most memory that a process has had resident.
func peakOfRunning(pid int) int64 {
	kibibytes, _ := strconv.ParseInt(strings.TrimSuffix(procField(fmt.Sprintf("%d/status", pid), "VmHWM"), " kB"), 10, 64)
	return kibibytes << 10
}

func peakOfEnded(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // It is narrower on some processors.
}

func processorName() string {
	if name := procField("cpuinfo", "model name"); name != "" {
		return " of " + name
	}
	return ""
}

// procField returns "" for what cannot be read.
func procField(file, name string) string {
	content, _ := os.ReadFile("/proc/" + file)
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
