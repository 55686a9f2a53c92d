//go:build linux && (amd64 || arm64)

package capture

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// Tracer is a tracing process that has checked its target and awaits the
// order to attach.
type Tracer struct {
	Target probe.Target

	process  *exec.Cmd
	orders   io.WriteCloser
	messages *json.Decoder
	stderr   bytes.Buffer
}

// Start checks that a process can be traced, and leaves it untouched.
func Start(ctx context.Context, pid int) (*Tracer, error) {
	// This path leads to our own code even if the file has been replaced.
	t := &Tracer{process: &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{os.Args[0], TracerCommand, strconv.Itoa(pid)},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}}
	if err := t.start(); err != nil {
		return nil, fmt.Errorf("starting the tracer: %w", err)
	}
	keep := context.AfterFunc(ctx, func() { _ = t.process.Process.Kill() })
	var first message
	err := t.messages.Decode(&first)
	switch {
	case !keep():
		err = context.Cause(ctx)
	case err != nil:
		err = t.death()
	case first.Target == nil:
		err = errors.New(first.Error)
	default:
		t.Target = *first.Target
		return t, nil
	}
	t.Close()
	return nil, err
}

func (t *Tracer) start() (err error) {
	if t.orders, err = t.process.StdinPipe(); err != nil {
		return err
	}
	messages, err := t.process.StdoutPipe()
	if err != nil {
		return err
	}
	t.messages, t.process.Stderr = json.NewDecoder(messages), &t.stderr
	return t.process.Start()
}

// Close dismisses the tracer and waits until it has gone.
func (t *Tracer) Close() {
	// Whatever went wrong, its messages or its death have said.
	_ = t.orders.Close()
	_ = t.process.Wait()
}

func (t *Tracer) death() error {
	t.Close()
	words, _, _ := strings.Cut(strings.TrimSpace(t.stderr.String()), "\n")
	return fmt.Errorf("the tracer died (%s)", strings.TrimSuffix(t.process.ProcessState.String()+": "+words, ": "))
}

// Capture attaches, once. If ctx ends, it returns what was seen until then.
func (t *Tracer) Capture(ctx context.Context, request Request) (*Capture, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "vcdebug-capture-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	defer func() { _ = os.RemoveAll(dir) }() // The capture does not depend on it.
	if json.NewEncoder(t.orders).Encode(order{request, dir}) != nil {
		return nil, t.death()
	}
	defer context.AfterFunc(ctx, func() { _ = t.orders.Close() })()
	var last message
	for last.Outcome == nil && last.Error == "" {
		if last = (message{}); t.messages.Decode(&last) != nil {
			return nil, fmt.Errorf("%w, and the capture is lost; the kernel has let process %d go", t.death(), t.Target.PID)
		}
		if last.Progress != nil && request.Waiting != nil {
			request.Waiting(*last.Progress)
		}
	}
	if last.Outcome == nil {
		return nil, errors.New(last.Error)
	}
	sessions, err := readSessions(dir, last.Sessions)
	return &Capture{Outcome: *last.Outcome, Target: t.Target, Sessions: sessions, Whole: last.Whole, Seen: last.Seen}, err
}

func readSessions(dir string, count int) (sessions []*trace.Session, err error) {
	if count == 0 {
		return nil, nil
	}
	log, err := trace.OpenLog(dir)
	if err != nil {
		return nil, err
	}
	for _, summary := range log.Summaries() {
		s, err := log.Session(summary.ID)
		if err != nil {
			return nil, err
		}
		unnumbered := *s
		unnumbered.ID = 0
		sessions = append(sessions, &unnumbered)
	}
	return sessions, nil
}
