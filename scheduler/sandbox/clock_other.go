//go:build !unix

package sandbox

import "time"

var started = time.Now()

// processorTime falls back on elapsed time, which is finer than Windows's
// account of processor time.
func processorTime() time.Duration { return time.Since(started) }
