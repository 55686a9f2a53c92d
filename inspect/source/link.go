package source

import (
	"context"
	"errors"
	"fmt"

	"github.com/vcdebug/vcdebug/trace"
)

// A link is the connection to whichever scheduler is active.
type link struct {
	lifetime context.Context //nolint:containedctx // A log reads on demand, long after it was opened.
	// find connects to the one that is active now.
	find func(context.Context) (*recorder, error)
	// added is nil unless the cluster can be read too.
	added *additions

	current *recorder
	log     *trace.Log
	history trace.History
}

// open makes a recorder's trace the source.
func (l *link) open(r *recorder, spec Spec) (*Source, error) {
	if err := l.take(r); err != nil {
		return nil, err
	}
	s, err := recorded(l.history, spec)
	if err == nil {
		s.Follow = following(l.follow)
	}
	return s, err
}

// take leaves the last recorder connected: the TUI may still show its sessions.
func (l *link) take(r *recorder) error {
	log, err := trace.OpenTail(r.client.Store(l.lifetime))
	if err != nil {
		r.close()
		return err
	}
	l.current, l.log, l.history = r, log, amended(log, r.doubtLag(), l.added.amendment(l.lifetime))
	return nil
}

var errStopped = errors.New("the reader has stopped")

func (l *link) follow(ctx context.Context, yield func(trace.Update) bool) error {
	if l.added != nil {
		go l.added.keepFresh(ctx)
	}
	for notice := ""; ; {
		err := l.stream(ctx, notice, yield)
		for err != nil {
			if errors.Is(err, errStopped) || ctx.Err() != nil || !yield(trace.Update{Notice: sentence(err), Lost: true}) || !pause(ctx) {
				return nil
			}
			notice, err = l.reconnect(ctx)
		}
	}
}

// stream yields the current recorder's sessions, and returns why it no longer can.
func (l *link) stream(ctx context.Context, notice string, yield func(trace.Update) bool) error {
	r, lagging := l.current, false
	for status, err := range r.client.Follow(ctx) {
		switch {
		case err != nil:
			return err
		case status.Log != r.status.Log:
			return errors.New("the scheduler has restarted")
		}
		changed, err := l.log.Refresh()
		if err != nil {
			return err
		}
		if status.TraceError != "" && !lagging {
			notice = "The scheduler cannot record: " + status.TraceError + "."
		}
		lagging = status.TraceError != ""
		if (changed || notice != "") && !yield(trace.Update{History: l.history, Notice: notice}) {
			return errStopped
		}
		notice = ""
		if r.status.Active && !status.Active {
			return fmt.Errorf("scheduler %s no longer holds the lease", status.Identity)
		}
	}
	return errStopped
}

func (l *link) reconnect(ctx context.Context) (notice string, err error) {
	next, err := l.find(ctx)
	if err != nil {
		return "", err
	}
	last := l.current
	if next.status.Log == last.status.Log {
		// The old connection redials by itself, and its log keeps what it has read.
		next.close()
		last.status = next.status
		return "Reconnected.", nil
	}
	return fmt.Sprintf("Now following %s.", next.status.Identity), l.take(next)
}
