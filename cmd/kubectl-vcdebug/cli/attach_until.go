package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/seek"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// untilTimeout is the default of --timeout for a capture that waits.
const untilTimeout = time.Hour

func tryUntil(breakpoints []string) string {
	return "to wait for such a session, give --until " + text.Quote(breakpoints[0])
}

// compileUntil is the tracer's [capture.Compiler].
func compileUntil(terms string) (capture.Terms, error) {
	b, err := seek.ParseBreakpoint(terms)
	shows := func(events *trace.Session, isJob func(string) bool) bool {
		scene := seek.NewScene(new(trace.Memory), step.NewTree(events))
		scene.Owner = func(job string) string {
			if b.Job() != "" && isJob(job) {
				return b.Job() // A pattern matches itself.
			}
			return job
		}
		stops, _ := scene.Stops(context.Background(), []seek.Breakpoint{b.Terms()}) // Its only error is the context's.
		return len(stops) > 0
	}
	return capture.Terms{
		Wanted: probe.Wanted{Job: probe.Focus(b.Job()), Queue: b.Queue(), Kinds: b.Kinds(), Shows: shows},
		MetBy: func(s *trace.Session) (bool, error) {
			at, err := firstHit(b, s)
			return at >= 0, err
		},
	}, err
}

// firstHit returns the first step of a capture that meets b, or -1. As with
// --job, a job also goes by an owner that the process does not hold.
func firstHit(b seek.Breakpoint, s *trace.Session) (int, error) {
	scene, focus := seek.NewScene(new(trace.Memory), step.NewTree(s)), probe.Focus(b.Job())
	topOf := scene.Owner
	scene.Owner = func(job string) string {
		top, group := new(metav1.PartialObjectMetadata), s.Input.Cluster.PodGroups().Named(job)
		if top.Namespace, top.Name = cluster.SplitName(topOf(job)); group != nil && focus.Includes(group) && !focus.Includes(top) {
			return b.Job()
		}
		return topOf(job)
	}
	stops, err := scene.Stops(context.Background(), []seek.Breakpoint{b})
	for _, stop := range stops {
		if stop.Failure == "" {
			return stop.Step, nil
		}
		err = errors.New("the condition cannot be tested: " + stop.Failure)
	}
	return -1, err
}

// showWaiting says once that the wait has begun, and on a terminal how it goes.
func (o *processOptions) showWaiting(w io.Writer) (show func(capture.Progress), stop func()) {
	meter, begun, missing := newMeter(w), false, ""
	return func(p capture.Progress) {
		if !begun {
			paragraphs(w)("", "Waiting for a session that meets: %s. Ctrl-C gives up.", o.until)
		}
		if begun = true; p.MissingQueue != "" && p.MissingQueue != missing {
			meter.stop()
			paragraphs(w)("", "The job's queue %s does not exist, so no session takes the job until it does.", p.MissingQueue)
			meter, missing = newMeter(w), p.MissingQueue
		}
		meter.show("Saw %s; stopped for %s in all", o.seenWords(p.Seen), p.Paused.Round(time.Millisecond))
	}, func() { meter.stop() }
}

func (o *processOptions) seenWords(seen probe.Seen) string {
	if o.terms.Job() == "" {
		return text.Count(seen.Sessions, "session")
	}
	return fmt.Sprintf("%s, %d with the job", text.Count(seen.Sessions, "session"), seen.Followed)
}
