//go:build linux && (amd64 || arm64)

package capture

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/own"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
	"github.com/vcdebug/vcdebug/trace/capture/volcano"
)

// order is the one thing that the tracer reads from its standard input.
type order struct {
	Request
	// Dir is where it leaves the sessions, as a trace.
	Dir string `json:"dir"`
}

// message is a line of the tracer's standard output: first the target, then any
// progress, then the outcome. An error takes the place of the rest.
type message struct {
	Target   *probe.Target  `json:"target,omitempty"`
	Outcome  *probe.Outcome `json:"outcome,omitempty"`
	Progress *Progress      `json:"progress,omitempty"`
	Seen     *probe.Seen    `json:"seen,omitempty"`
	Sessions int            `json:"sessions,omitempty"`
	Whole    int            `json:"whole,omitempty"`
	Error    string         `json:"error,omitempty"`
}

// ServeTracer is all that the tracing process does.
func ServeTracer(pid string, compile Compiler) error {
	return serve(pid, []*probe.Table{volcano.Table(), own.Table()}, compile)
}

func serve(pid string, tables []*probe.Table, compile Compiler) error {
	// A stopped tracer would hold the scheduler still until its budget is spent.
	signal.Ignore(syscall.SIGPIPE, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT)
	defer stop()
	messages := json.NewEncoder(os.Stdout)
	if err := traceOnOrder(ctx, pid, tables, compile, messages); err != nil {
		return messages.Encode(message{Error: err.Error()})
	}
	return nil
}

func traceOnOrder(ctx context.Context, pid string, tables []*probe.Table, compile Compiler, messages *json.Encoder) (err error) {
	id, err := strconv.Atoi(pid)
	if err != nil {
		return err
	}
	process, err := probe.Open(id, tables)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, process.Close()) }()
	runtime.GC() // Now, rather than during a pause.
	if err := messages.Encode(message{Target: &process.Target}); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	orders := make(chan order, 1)
	go func() {
		defer cancel() // The end of the input ends the capture.
		var o order
		if json.NewDecoder(os.Stdin).Decode(&o) == nil {
			orders <- o
			_, _ = io.Copy(io.Discard, os.Stdin) // An error ends it just as well.
		}
	}()
	select {
	case o := <-orders:
		return carryOut(ctx, process, o, compile, messages)
	case <-ctx.Done():
		return probe.EndedError{Ending: probe.Interrupted}
	}
}

func carryOut(ctx context.Context, process *probe.Process, o order, compile Compiler, messages *json.Encoder) (err error) {
	defer func() {
		if err != nil { // Nobody may be left to remove it.
			err = errors.Join(err, os.RemoveAll(o.Dir))
		}
	}()
	var sessions []*trace.Session
	var last message
	if o.Until == "" {
		sessions, last, err = captureNext(ctx, process, o.Request)
	} else {
		sessions, last, err = captureUntil(ctx, process, o.Request, compile, messages)
	}
	if err != nil {
		return err
	}
	if err := Write(o.Dir, sessions, nil); err != nil {
		return fmt.Errorf("the process was let go, but the capture is lost: %w", err)
	}
	last.Sessions = len(sessions)
	return messages.Encode(last)
}

func captureNext(ctx context.Context, process *probe.Process, request Request) ([]*trace.Session, message, error) {
	recorder := process.Table.NewRecorder(request.Focus)
	outcome, err := process.Trace(ctx, recorder, request.Budget)
	if err != nil {
		return nil, message{}, err
	}
	sessions := recorder.Sessions(string(outcome.Ending))
	for _, s := range sessions {
		stamp(s, process.Target, request.Focus)
	}
	return sessions, message{Outcome: &outcome, Whole: recorder.Finished()}, nil
}

func stamp(s *trace.Session, target probe.Target, focus probe.Focus) {
	name := fmt.Sprintf("%s, process %d", target.Program, target.PID)
	// Readers take any other kind's decisions for carried out.
	if s.Origin.Kind != cluster.FromShadow {
		s.Origin.Kind = cluster.FromProcess
	}
	if s.ID != 0 {
		name += fmt.Sprintf(", its session %d", s.ID)
	}
	// Readers take a bare version for Volcano's.
	if s.Origin.Version != "" {
		s.Origin.Version = "vcdebug " + s.Origin.Version
	}
	s.ID, s.Origin.Name = 0, name
	s.Origin.Version, s.Origin.TakenAt = cmp.Or(s.Origin.Version, target.Version), s.Input.Now
	if focus != "" && !slices.ContainsFunc(slices.Collect(s.Input.Cluster.Of(cluster.KindPodGroup).All()), focus.Includes) {
		s.Origin.Warn(cluster.WarnNoSuchJob, fmt.Sprintf("the process holds no PodGroup that is, or is owned by, %q", focus))
	}
}
