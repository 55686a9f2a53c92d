package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

type sessionCosts struct {
	// Traced lasts until the events are encoded. Its peak includes loading.
	Traced   cost
	Untraced time.Duration
	// Loading is reading the JSON, indexing, and recording the input.
	Reading, Indexing, Recording time.Duration
	Binds, Evictions             int
	Abridged                     bool
}

// sessionOf measures a workload's first session, which is to be speedup times
// as fast as Volcano's.
func sessionOf(workload scale.Workload, speedup float64) func(*trial, context.Context) error {
	return func(t *trial, ctx context.Context) error {
		file, err := t.jsonOf(workload)
		if err != nil {
			return err
		}
		own, err := askChild[sessionCosts](ctx, childSessions, file, strconv.Itoa(t.runs))
		if err != nil {
			return err
		}
		r := row{
			work: "Session, " + string(workload), own: own.Traced, untraced: own.Untraced, loading: own.Reading + own.Indexing + own.Recording,
			notes: []string{fmt.Sprintf("%d bound, %d evicted", own.Binds, own.Evictions)},
		}
		if own.Abridged {
			r.notes = append(r.notes, "abridged")
		}
		r.notes = append(r.notes, fmt.Sprintf("read %s, indexed %s, recorded %s", duration(own.Reading), duration(own.Indexing), duration(own.Recording)))
		if t.withPeers && os.Getenv(controlplane.VolcanoScheduler) != "" {
			var peer volcanoSession
			if peer, err = t.volcanoSession(ctx, scale.Build(workload, t.nodes)); err == nil {
				r.peerName, r.peer, r.notes = "Volcano", peer.cost, append(r.notes, peer.note())
				r.target, r.met = fmt.Sprintf("%.0f×", speedup), r.speedup() >= speedup
			}
		}
		t.print(r)
		return err
	}
}

func (t *trial) jsonOf(workload scale.Workload) (string, error) {
	return t.file(fmt.Sprintf("%s-%d.json", workload, t.nodes), func(w io.Writer) error {
		return scale.WriteJSON(w, scale.Build(workload, t.nodes))
	})
}

// file returns the path of a file, which it writes unless an earlier trial has.
func (t *trial) file(name string, write func(io.Writer) error) (string, error) {
	path := filepath.Join(t.dir, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	file, err := os.Create(path + ".part")
	if err != nil {
		return "", err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(file.Name(), path)
}

func timed(work func()) time.Duration {
	started := time.Now()
	work()
	return time.Since(started)
}

func measureSessions(file string, runs int) (c sessionCosts, err error) {
	var in cluster.Input
	if c.Reading = timed(func() { in, _, err = cluster.Read(file) }); err != nil {
		return c, err
	}
	if c.Recording = timed(func() { _, err = recordedBytes(&trace.Session{Input: in}) }); err != nil {
		return c, err
	}
	var indexing, traced, untraced []time.Duration
	for run := range 2 * runs {
		// Each run has its own index, so that none gains from another's work.
		var s *scheduler.Scheduler
		if indexing = append(indexing, timed(func() { s, err = scheduler.Prepare(in) })); err != nil {
			return c, err
		}
		runtime.GC()
		if run%2 == 1 {
			untraced = append(untraced, timed(func() { s.Run(scheduler.Options{Untraced: true}) }))
			continue
		}
		traced = append(traced, timed(func() {
			result := s.Run(scheduler.Options{})
			trace.EncodeEvents(result.Session)
			c.Binds, c.Evictions, c.Abridged = len(result.Binds), len(result.Evictions), result.Session.Abridged
		}))
		if run == 0 {
			c.Traced.Peak = peakOfRunning(os.Getpid())
		}
	}
	c.Indexing, c.Traced.Time, c.Untraced = median(indexing), median(traced), median(untraced)
	return c, nil
}
