//go:build !linux || !(amd64 || arm64)

package capture

import (
	"context"
	"fmt"
	"runtime"

	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

var errUnsupported = fmt.Errorf("attaching to a process needs linux/amd64 or linux/arm64, and this is %s/%s: "+
	"run it beside the scheduler, with kubectl debug", runtime.GOOS, runtime.GOARCH)

// Tracer does not exist on this platform.
type Tracer struct{ Target probe.Target }

// Start says that this platform lacks the feature.
func Start(context.Context, int) (*Tracer, error) { return nil, errUnsupported }

// Capture says that this platform lacks the feature.
func (*Tracer) Capture(context.Context, Request) (*Capture, error) { return nil, errUnsupported }

// Close does nothing.
func (*Tracer) Close() {}

// ServeTracer says that this platform lacks the feature.
func ServeTracer(string, Compiler) error { return errUnsupported }
