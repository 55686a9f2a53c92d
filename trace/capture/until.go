//go:build linux && (amd64 || arm64)

package capture

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

const (
	// maxUnjudged bounds the sessions that are held in memory for their turn.
	maxUnjudged = 4
	// progressPeriod is the least time between two messages of progress.
	progressPeriod = 200 * time.Millisecond
)

// A waiter hands what its watcher finds to other goroutines, since the process
// must never wait for a judgement or for a reader of messages.
type waiter struct {
	probe.Watcher
	unjudged chan func() *trace.Session
	// news holds the latest progress, until it is sent.
	news chan Progress
}

// Finished is 0, as it is the judge who ends the capture.
func (*waiter) Finished() int { return 0 }

func (*waiter) Sessions(string) []*trace.Session { return nil }

func (w *waiter) Progress(outcome probe.Outcome) int {
	select {
	case <-w.news:
	default:
	}
	w.news <- Progress{w.Seen(), outcome.Paused}
	return w.Seen().Sessions
}

func (w *waiter) take(build func() *trace.Session) {
	select {
	case w.unjudged <- build:
	default:
		peek.Fail("sessions come faster than the terms can be tested on them, so one would be missed; narrow the terms")
	}
}

// captureUntil returns the sessions that meet the request's terms.
func captureUntil(ctx context.Context, process *probe.Process, request Request, compile Compiler, messages *json.Encoder) (
	kept []*trace.Session, last message, err error,
) {
	terms, err := compile(request.Until)
	if err != nil {
		return nil, last, err
	}
	w := &waiter{unjudged: make(chan func() *trace.Session, maxUnjudged), news: make(chan Progress, 1)}
	terms.Take = w.take
	w.Watcher = process.Table.NewWatcher(terms.Wanted)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var failure error
	var others sync.WaitGroup
	others.Go(func() {
		kept, failure = w.judge(terms, process.Target, request.Budget.Sessions)
		stop(probe.EndedError{Ending: probe.Complete})
	})
	others.Go(func() {
		for progress := range w.news {
			_ = messages.Encode(message{Progress: &progress}) // The end of the input says if the reader has gone.
			time.Sleep(progressPeriod)
		}
	})
	outcome, err := process.Trace(ctx, w, request.Budget)
	close(w.unjudged)
	close(w.news)
	others.Wait()
	switch {
	case failure != nil:
		outcome.Ending, outcome.Failure = probe.Failed, failure.Error()
	case len(kept) == request.Budget.Sessions && outcome.Ending != probe.Exited:
		outcome.Ending, outcome.Failure = probe.Complete, ""
	}
	return kept, message{Outcome: &outcome, Whole: len(kept), Seen: new(w.Seen())}, err
}

func (w *waiter) judge(terms Terms, target probe.Target, wanted int) (kept []*trace.Session, err error) {
	for build := range w.unjudged {
		s := build()
		stamp(s, target, "")
		met, err := terms.MetBy(s)
		if met {
			kept = append(kept, s)
		}
		if err != nil || len(kept) == wanted {
			return kept, err
		}
	}
	return kept, nil
}
