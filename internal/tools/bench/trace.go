package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func (t *trial) traceSizes(context.Context) error {
	return errors.Join(t.bytesPerPlacement(), t.bytesPerIdleSession())
}

func (t *trial) bytesPerPlacement() error {
	s, err := scheduler.Prepare(scale.Build(scale.Burst, t.nodes))
	if err != nil {
		return err
	}
	result := s.Run(scheduler.Options{RowLimit: -1})
	if len(result.Binds) == 0 || result.Session.Abridged {
		return errors.New("the session placed nothing, or was abridged")
	}
	input, err := recordedBytes(&trace.Session{Input: s.Input()})
	if err != nil {
		return err
	}
	whole, err := recordedBytes(result.Session)
	if err != nil {
		return err
	}
	size := float64(whole-input) / float64(len(result.Binds))
	t.print(row{
		work: "Trace, a placement", size: size, target: "500 B", met: size < 500,
		notes: []string{fmt.Sprintf("burst, unabridged; the input adds %d kB", input/1000)},
	})
	return nil
}

func (t *trial) bytesPerIdleSession() error {
	const repeats = 10
	in := scale.Build(scale.Stuck, t.nodes)
	s, err := scheduler.Prepare(in)
	var sessions []*trace.Session
	for ; err == nil && len(sessions) <= repeats; s, err = s.Fork(in) {
		sessions = append(sessions, s.Run(scheduler.Options{}).Session)
		in.Now = in.Now.Add(time.Second + sessions[len(sessions)-1].Timing.Total)
	}
	if err != nil {
		return err
	}
	first, err := recordedBytes(sessions[0])
	if err != nil {
		return err
	}
	all, err := recordedBytes(sessions...)
	if err != nil {
		return err
	}
	size := float64(all-first) / repeats
	t.print(row{
		work: "Trace, an idle session", size: size, target: "100 B", met: size < 100,
		notes: []string{fmt.Sprintf("stuck; the first session takes %d kB", first/1000)},
	})
	return nil
}

// recordedBytes returns the size on disk of a closed log of the sessions.
func recordedBytes(sessions ...*trace.Session) (int64, error) {
	dir, err := os.MkdirTemp("", "bench-trace-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	w, err := trace.NewWriter(dir, trace.WriterOptions{})
	if err != nil {
		return 0, err
	}
	for _, session := range sessions {
		err = errors.Join(err, w.Append(new(*session)))
	}
	err = errors.Join(err, w.Close())
	return w.Stats().Bytes, err
}
