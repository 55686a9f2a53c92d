package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui"
)

// reopening returns the flags with which replay shows the same sessions as
// src does, from any folder. Like kubectlArgs, it leaves a token to fill in.
func (f *sourceFlags) reopening(src *source.Source) tui.Reopening {
	const retention = "The scheduler will give this session up."
	var r tui.Reopening
	switch {
	case len(f.Files) > 0:
		r.Source = f.rerunArgs(src)
	case !src.Recorded: // The cluster has moved on, or the input was changed.
	case f.Trace != "":
		if r.Source = []string{"--trace", absolute(f.Trace)}; src.Follow != nil {
			r.Fleeting = "The trace is still being written, and may give this session up."
		}
	case f.SchedulerURL != "":
		address, _, _ := strings.Cut(text.WithoutUser(f.SchedulerURL), "?")
		r = tui.Reopening{Source: append([]string{"--scheduler-url", address}, f.kubectlArgs()...), Fleeting: retention}
	default:
		r = tui.Reopening{Source: append([]string{}, f.kubectlArgs()...), Fleeting: retention}
		// The current context may be another by then.
		if *f.kube.Context == "" && f.Context != "" {
			r.Source = append(r.Source, "--context", f.Context)
		}
		if f.Scheduler != "" {
			r.Source = append(r.Source, "--scheduler", f.Scheduler)
		}
	}
	return r
}

// rerunArgs returns all that a re-run of files depends on, or nil if one cannot be read again.
func (f *sourceFlags) rerunArgs(src *source.Source) (args []string) {
	if slices.ContainsFunc(append([]string{f.ConfigFile, f.kindsFile}, f.Files...), isStream) {
		return nil
	}
	add := func(flag, value string) {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	for _, file := range f.Files {
		add("-f", absolute(file))
	}
	add("-n", *f.kube.Namespace)
	add("--kinds", absolute(f.kindsFile))
	add("--scheduler-conf", absolute(f.ConfigFile))
	add("--behavior", string(f.Behavior))
	if f.Seed != nil {
		add("--seed", fmt.Sprint(*f.Seed))
	}
	if !f.Now.IsZero() {
		add("--now", src.Input().Now.Format(time.RFC3339Nano))
	}
	return args
}

// isStream reports whether a path is standard input, or a pipe that a shell made.
func isStream(path string) bool {
	return path == "-" || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/")
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil && path != "" {
		return whole
	}
	return path
}
