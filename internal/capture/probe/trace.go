//go:build linux && (amd64 || arm64)

package probe

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"time"

	"github.com/go-delve/delve/pkg/proc"

	"github.com/vcdebug/vcdebug/internal/capture/peek"
)

// Trace attaches, feeds the recorder until the budget is spent or ctx ends,
// and detaches, also after a panic. Delve waits for any child of its process,
// so the caller must have none. An error means that it did not attach.
func (p *Process) Trace(ctx context.Context, recorder Recorder, budget Budget, announce func(Patch)) (Outcome, error) {
	// Time has passed since Open: the ID may now be another process's.
	if _, err := p.memory.ReadAt(make([]byte, 1), int64(p.anyAddress())); err != nil {
		return Outcome{}, fmt.Errorf("process %d has exited", p.Target.PID)
	}
	if err := checkAttachable(p.Target.PID); err != nil {
		return Outcome{}, err
	}
	guard, err := NewGuard(p.Target.PID)
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = guard.Close() }() // Nothing is buffered.
	t := &tracing{process: p, recorder: recorder, budget: budget, stoppedAt: time.Now()}
	if t.debuggee, err = attach(p.Target.PID, announce); err != nil {
		return Outcome{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, budget.Timeout, EndedError{TimedOut})
	defer cancel()
	t.end(t.follow(ctx))
	t.account(time.Since(t.stoppedAt))
	if err := t.debuggee.release(guard); err != nil {
		t.end(err)
	}
	return t.outcome, nil
}

func (p *Process) anyAddress() uint64 {
	for _, s := range p.sites {
		return s.addresses[0]
	}
	return 0
}

// tracing is the state of one capture.
type tracing struct {
	process  *Process
	debuggee *debuggee
	recorder Recorder
	decoder  *peek.Decoder
	budget   Budget
	outcome  Outcome
	// stoppedAt is when the present pause began.
	stoppedAt time.Time
}

// armedProbe is a probe with the site it has for now.
type armedProbe struct {
	Probe
	*site
}

// follow returns the reason to stop, which is never nil.
func (t *tracing) follow(ctx context.Context) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("panic: %v", failure)
		}
	}()
	t.decoder = t.process.newDecoder(t.debuggee.target.BinInfo(), metered{t.process.memory, func() error { return t.spent(ctx) }})
	probes := t.recorder.Probes()
	for t.recorder.Finished() < t.budget.Sessions {
		if t.outcome.Hits >= t.budget.Hits {
			return EndedError{HitsSpent}
		}
		if err := t.spent(ctx); err != nil {
			return err
		}
		armed := t.choose(probes)
		if err := arm(t.debuggee, armed); err != nil {
			return err
		}
		if err := t.run(ctx); err != nil {
			return err
		}
		if err := t.handle(armed); err != nil {
			return err
		}
	}
	return EndedError{Complete}
}

func (t *tracing) spent(ctx context.Context) error {
	switch {
	case errors.Is(context.Cause(ctx), EndedError{TimedOut}):
		return EndedError{TimedOut}
	case ctx.Err() != nil:
		return EndedError{Interrupted}
	case t.outcome.Paused+time.Since(t.stoppedAt) >= t.budget.Pause:
		return EndedError{PauseSpent}
	}
	return nil
}

func (t *tracing) choose(probes []Probe) map[uint64][]armedProbe {
	armed := map[uint64][]armedProbe{}
	for _, probe := range probes {
		if !probe.armed() {
			continue
		}
		if s := t.siteOf(probe); s != nil {
			for _, address := range s.addresses {
				armed[address] = append(armed[address], armedProbe{probe, s})
			}
		}
	}
	return armed
}

// siteOf returns nil for a callee that fails the check.
func (t *tracing) siteOf(probe Probe) *site {
	key := probe.key()
	s, checked := t.process.sites[key]
	if !checked {
		info := t.debuggee.target.BinInfo()
		if function := info.PCToFunc(uint64(key.callee)); function != nil && function.Entry == uint64(key.callee) {
			if located, err := locate(info, t.process.memory, t.decoder, function, probe); err == nil {
				s = located
			}
		}
		t.process.sites[key] = s
	}
	return s
}

func (t *tracing) run(ctx context.Context) error {
	began := time.Now()
	resumedAt, err := t.debuggee.run(ctx)
	t.account(resumedAt.Sub(t.stoppedAt))
	// Delve does not say when it began to stop the threads. That is the same
	// work as resuming them, and then as much again to look at each.
	t.stoppedAt = time.Now().Add(-min(2*resumedAt.Sub(began), time.Since(resumedAt)))
	t.decoder.Forget()
	return err
}

func (t *tracing) account(pause time.Duration) {
	if t.outcome.Paused == 0 {
		t.outcome.Attaching = pause
	} else {
		t.outcome.LongestHit = max(t.outcome.LongestHit, pause)
	}
	t.outcome.Paused += pause
}

func (t *tracing) handle(armed map[uint64][]armedProbe) error {
	for _, thread := range t.debuggee.target.ThreadList() {
		breakpoint := thread.Breakpoint().Breakpoint
		if breakpoint == nil {
			continue
		}
		t.outcome.Hits++
		for _, probe := range armed[breakpoint.Addr] {
			values, err := t.read(thread, probe)
			if err == nil {
				err = probe.handle(values)
			}
			if err != nil {
				return fmt.Errorf("in %s: %w", breakpoint.FunctionName, err)
			}
		}
	}
	return nil
}

func (t *tracing) read(thread proc.Thread, probe armedProbe) (reflect.Value, error) {
	values := reflect.New(probe.Probe.values).Elem()
	raw, err := thread.Registers()
	if err != nil {
		return values, err
	}
	info := thread.BinInfo()
	registers := info.Arch.RegistersToDwarfRegisters(0, raw)
	for i, value := range probe.site.values {
		var words []byte
		for _, register := range argumentRegisters[value.first:][:value.count] {
			words = binary.LittleEndian.AppendUint64(words, registers.Uint64Val(register))
		}
		from, err := info.Images[0].Type(value.typ)
		if err == nil {
			err = t.decoder.Decode(from, words, values.Field(i))
		}
		if err != nil {
			return values, fmt.Errorf("reading %s: %w", value.name, err)
		}
	}
	return values, nil
}

func (t *tracing) end(reason error) {
	var ended EndedError
	switch {
	case errors.As(reason, &ended):
		t.outcome.Ending = ended.Ending
	case errors.As(reason, new(proc.ErrProcessExited)):
		t.outcome.Ending = Exited
	default:
		t.outcome.Ending, t.outcome.Failure = Failed, reason.Error()
	}
}

// metered lets the budget end a capture in the middle of a long read.
type metered struct {
	memory io.ReaderAt
	spent  func() error
}

func (m metered) ReadAt(into []byte, address int64) (int, error) {
	if err := m.spent(); err != nil {
		return 0, err
	}
	return m.memory.ReadAt(into, address)
}
