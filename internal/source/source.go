// Package source turns the flags that every reading command shares into the
// session that the command is about.
package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/trace"
)

// Source is an opened source of facts. Close it when done.
type Source struct {
	// View is the chosen session.
	*View
	// Log holds the recorded sessions, the chosen one among them. It is nil
	// for a re-run.
	Log       trace.History
	Namespace Namespace

	// reruns is the history of a source without a log.
	reruns     trace.Memory
	firstRerun sync.Once
	follow     follower
	closers    []func()
}

// Namespace is where names are looked up.
type Namespace struct {
	// Name is that of -n, else of the cluster's context, else "default".
	Name string
	// Given is set for -n, and for a live cluster, where kubectl's rules apply.
	Given bool
	// All is set for -A.
	All bool
}

// Filter returns the one namespace to look in, or "" for all.
func (n Namespace) Filter() string {
	if n.Given && !n.All {
		return n.Name
	}
	return ""
}

// Open reads the source that the flags choose, which stays usable until ctx
// ends. If stderr is a terminal, it shows the progress of a slow read.
func (f *Flags) Open(ctx context.Context, stdin io.Reader, stderr io.Writer) (*Source, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	var err error
	s := &Source{Namespace: Namespace{
		Name: cmp.Or(*f.Kube.Namespace, metav1.NamespaceDefault), Given: *f.Kube.Namespace != "", All: f.AllNamespaces,
	}}
	switch {
	case f.Trace != "":
		err = s.openTrace(f.Trace, f.Session)
	case f.SchedulerURL != "":
		err = s.openURL(ctx, f)
	default:
		err = fmt.Errorf("name a recorded source with --trace or --scheduler-url")
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// FromTrace returns the source of --trace and --session.
func FromTrace(ctx context.Context, path string, session uint64) (*Source, error) {
	flags := NewFlags()
	flags.Trace, flags.Session = path, session
	return flags.Open(ctx, nil, io.Discard)
}

// Close ends the source's connections.
func (s *Source) Close() {
	for _, closer := range s.closers {
		closer()
	}
}

// At returns another of the recorded sessions.
func (s *Source) At(_ context.Context, id uint64) (*View, error) {
	if s.Log == nil {
		return nil, fmt.Errorf("%w: %d; a re-run has no recorded sessions", trace.ErrNoSession, id)
	}
	return recordedView(s.Log, id, s.via)
}

// History returns Log or, for a re-run, a history of its one session, to
// which [Source.Follow] adds.
func (s *Source) History() (trace.History, error) {
	if s.Log != nil {
		return s.Log, nil
	}
	return s.rerunHistory()
}

func (s *Source) rerunHistory() (*trace.Memory, error) {
	session, err := s.Session()
	if err != nil {
		return nil, err
	}
	// A history numbers what it is given, so it gets a copy.
	s.firstRerun.Do(func() { s.reruns.Add(new(*session)) })
	return &s.reruns, nil
}
