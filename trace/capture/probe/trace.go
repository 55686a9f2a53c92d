//go:build linux && (amd64 || arm64)

package probe

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// Trace feeds the recorder until the budget is spent or ctx ends, and leaves
// the process as it was. An error means that it did not attach. If the caller
// is kept from ending a pause in time, the kernel kills it.
func (p *Process) Trace(ctx context.Context, recorder Recorder, budget Budget) (_ Outcome, err error) {
	// Time has passed since Open: the ID may now be another process's.
	if !p.alive() {
		return Outcome{}, fmt.Errorf("process %d has exited", p.Target.PID)
	}
	if err := checkAttachable(p.Target.PID); err != nil {
		return Outcome{}, err
	}
	t := &tracing{
		process: p, recorder: recorder, ledger: newLedger(budget, p.Target),
		threads: threads{pid: p.Target.PID, stops: map[int]*stop{}},
		changes: make(chan os.Signal, 1), ticks: time.Tick(pollPeriod),
	}
	signal.Notify(t.changes, syscall.SIGCHLD)
	defer signal.Stop(t.changes)
	if t.watchdog, err = newWatchdog(); err != nil {
		return Outcome{}, err
	}
	var reason error
	err = onTracingThread(func() { reason = t.follow(ctx) })
	t.endPause()
	err = errors.Join(err, t.watchdog.close(), p.uprobes.remove())
	t.end(reason)
	if t.outcome.Ending == Failed && len(t.threads.stops) == 0 {
		return Outcome{}, errors.Join(reason, err)
	}
	return t.outcome, err
}

// pollPeriod is well within the watchdog's grace.
const pollPeriod = 50 * time.Millisecond

// tracing is the state of one capture.
type tracing struct {
	process  *Process
	recorder Recorder
	decoder  *peek.Decoder
	threads  threads
	// changes says that a thread may have stopped or ended.
	changes chan os.Signal
	ticks   <-chan time.Time

	ledger
	watchdog watchdog
	// begun counts a Waiter's sessions, as of its last hit.
	begun int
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
	// Inserting a probe later would lengthen a pause.
	for _, s := range t.process.sites {
		for _, address := range s.addresses {
			if err := t.process.uprobes.insert(address); err != nil {
				return err
			}
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, t.budget.Timeout, EndedError{TimedOut})
	defer cancel()
	if err := t.attach(ctx); err != nil {
		return err
	}
	t.decoder = t.process.newDecoder(metered{t.process.memory, func() error { return t.spent(ctx) }})
	probes := t.recorder.Probes()
	for t.recorder.Finished() < t.budget.Sessions {
		if t.hitsLeft() <= 0 {
			return EndedError{HitsSpent}
		}
		armed := t.choose(probes)
		if err := t.process.uprobes.arm(armed); err != nil {
			return err
		}
		if err := t.report(); err != nil {
			return err
		}
		hits, err := t.run(ctx)
		if err != nil {
			return err
		}
		if err := t.handle(ctx, hits, armed); err != nil {
			return err
		}
	}
	return EndedError{Complete}
}

func (t *tracing) report() error {
	if waiter, waits := t.recorder.(Waiter); waits {
		if begun := waiter.Progress(t.outcome); begun != t.begun {
			t.begun = begun
			return t.nextSession()
		}
	}
	return nil
}

// attach holds every thread. Only then is it certain that none is being born unseen.
func (t *tracing) attach(ctx context.Context) error {
	t.stoppedAt = time.Now()
	if err := t.setWatchdog(); err != nil {
		return err
	}
	for {
		if found, err := t.threads.seize(); !found || err != nil {
			return err
		}
		if err := t.hold(ctx); err != nil {
			return err
		}
	}
}

// run lets the process run until a thread hits a probe. That thread gets no
// further until it is resumed, since a signal awaits it.
func (t *tracing) run(ctx context.Context) (hits []hit, err error) {
	err = t.await(ctx, func() (found bool, err error) {
		if hits, err = t.process.uprobes.drain(hits); len(hits) > 0 || err != nil {
			return true, err
		}
		// Every hit has been handled, so no thread that has stopped need wait.
		defer t.endPause()
		return false, t.threads.resume()
	})
	if err != nil {
		return nil, err
	}
	if t.stoppedAt.IsZero() {
		t.stoppedAt = time.Now().Add(-min(age(hits[0].At), time.Since(t.resumedAt)))
	}
	t.decoder.Forget()
	return hits, t.setWatchdog()
}

// age returns the time since a reading of the monotonic clock.
func age(reading time.Duration) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every Linux has this clock.
	return max(time.Duration(now.Nano())-reading, 0)
}

func (t *tracing) hold(ctx context.Context) error {
	if err := t.threads.interrupt(); err != nil {
		return err
	}
	return t.await(ctx, func() (bool, error) { return t.threads.allHeld(), nil })
}

// await asks done whenever a thread may have changed, while the budget lasts.
func (t *tracing) await(ctx context.Context, done func() (bool, error)) error {
	for {
		if err := errors.Join(t.spent(ctx), t.setWatchdog(), t.threads.poll()); err != nil {
			return err
		}
		if finished, err := done(); finished || err != nil {
			return err
		}
		select {
		case <-t.changes:
		case <-ctx.Done():
		case <-t.ticks:
			if !t.process.alive() {
				return EndedError{Exited}
			}
		}
	}
}

func (t *tracing) setWatchdog() error {
	left, _ := t.pauseLeft()
	return t.watchdog.allow(left)
}

func (t *tracing) spent(ctx context.Context) error {
	switch ended, given := errors.AsType[EndedError](context.Cause(ctx)); {
	case given:
		return ended
	case ctx.Err() != nil:
		return EndedError{Interrupted}
	}
	if left, ending := t.pauseLeft(); left <= 0 {
		return EndedError{ending}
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
	p, key := t.process, probe.key()
	s, checked := p.sites[key]
	if !checked {
		if function := p.info.PCToFunc(uint64(key.callee)); function != nil && function.Entry == uint64(key.callee) {
			_ = peek.Try(func() { s = p.locate(t.decoder, function, probe) }) // Its answers are then marked unknown.
		}
		p.sites[key] = s
	}
	return s
}

func (t *tracing) handle(ctx context.Context, hits []hit, armed map[uint64][]armedProbe) error {
	for i := range hits {
		t.outcome.Hits++
		for _, probe := range armed[hits[i].Address] {
			if probe.needed != nil && !probe.needed() {
				continue
			}
			if probe.holdsAll {
				if err := t.hold(ctx); err != nil {
					return err
				}
				t.decoder.Forget()
			}
			if err := peek.Try(func() { probe.handle(t.read(&hits[i], probe)) }); err != nil {
				return fmt.Errorf("in %s: %w", t.process.info.PCToFunc(hits[i].Address).Name, err)
			}
		}
	}
	return nil
}

func (t *tracing) read(h *hit, probe armedProbe) reflect.Value {
	values := reflect.New(probe.Probe.values).Elem()
	for i, value := range probe.site.values {
		var words []byte
		for _, register := range h.Arguments[value.first:][:value.count] {
			words = binary.LittleEndian.AppendUint64(words, register)
		}
		peek.Within("reading "+value.name, func() { t.decoder.Decode(value.typ, words, values.Field(i)) })
	}
	return values
}

func (t *tracing) end(reason error) {
	var ended EndedError
	switch {
	case reason == nil:
	case errors.As(reason, &ended):
		t.outcome.Ending = ended.Ending
	case !t.process.alive():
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
