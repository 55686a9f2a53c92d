package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/internal/text"
)

// answers measures whole commands, from starting the program to its exit.
func (t *trial) answers(ctx context.Context) error {
	file, err := t.jsonOf(scale.Stuck)
	if err != nil {
		return err
	}
	log := file + ".trace"
	if _, err := t.plugin(ctx, "simulate", "-f", file, "--sessions", "1", "--trace-out", log); err != nil {
		return err
	}
	for _, source := range []struct {
		name, flag, path, target string
		limit                    cost
	}{
		{"a trace", "--trace", log, "2 s", cost{Time: 2 * time.Second}},
		{"JSON", "-f", file, "6 s, 1.5 GB", cost{Time: 6 * time.Second, Peak: 1500 * megabyte}},
	} {
		one, err := t.explain(ctx, source.name, source.flag, source.path)
		if err != nil {
			return err
		}
		one.target, one.met = source.target, one.own.Time < source.limit.Time && (source.limit.Peak == 0 || one.own.Peak < source.limit.Peak)
		t.print(one)
		all, err := t.pending(ctx, source.name, source.flag, source.path)
		if err != nil {
			return err
		}
		all.target, all.met = "1.5 explains", all.own.Time < one.own.Time*3/2
		t.print(all)
	}
	return nil
}

func (t *trial) dump(ctx context.Context) error {
	// A node's share is 300 kB.
	const mostNodes = 2000
	if t.nodes > mostNodes {
		return nil
	}
	file, err := t.file("dump.yaml", func(w io.Writer) error { return scale.WriteDump(w, scale.Build(scale.Stuck, t.nodes)) })
	if err != nil {
		return err
	}
	r, err := t.explain(ctx, "a dump", "-f", file)
	if err == nil {
		r.notes = append(r.notes, "YAML with managed fields")
		t.print(r)
	}
	return errors.Join(err, os.Remove(file))
}

func (t *trial) explain(ctx context.Context, from, flag, path string) (row, error) {
	var answer struct {
		Causes []struct{ Code string }
		Fixes  []struct{ Verified bool }
	}
	namespace, name := scale.LastJob(scale.Build(scale.Stuck, t.nodes))
	own, err := t.answer(ctx, &answer, "explain", "job", name, "-n", namespace, flag, path)
	if err != nil {
		return row{}, err
	}
	if len(answer.Causes) == 0 {
		return row{}, fmt.Errorf("explain found no cause for %s/%s", namespace, name)
	}
	verified := slices.DeleteFunc(answer.Fixes, func(fix struct{ Verified bool }) bool { return !fix.Verified })
	r := row{work: "explain, from " + from, own: own, notes: []string{answer.Causes[0].Code + ", " + text.Count(len(verified), "verified fix")}}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		r.notes = append(r.notes, "reads "+megabytes(info.Size()))
	}
	return r, nil
}

func (t *trial) pending(ctx context.Context, from, flag, path string) (row, error) {
	var answer struct{ Items []struct{} }
	own, err := t.answer(ctx, &answer, "pending", "-A", flag, path)
	return row{work: "pending, from " + from, own: own, notes: []string{text.Count(len(answer.Items), "job")}}, err
}

// answer returns a command's median time and highest peak, and decodes what it printed.
func (t *trial) answer(ctx context.Context, into any, args ...string) (cost, error) {
	var times []time.Duration
	var peak int64
	for range t.runs {
		run, err := t.plugin(ctx, append(args, "-o", "json")...)
		if err == nil {
			err = json.Unmarshal(run.Output, into)
		}
		if err != nil {
			return cost{}, err
		}
		times, peak = append(times, run.Cost.Time), max(peak, run.Cost.Peak)
	}
	return cost{Time: median(times), Peak: peak}, nil
}

func (t *trial) plugin(ctx context.Context, args ...string) (commandRun, error) {
	return askChild[commandRun](ctx, append([]string{childCommand, t.program("kubectl-vcdebug")}, args...)...)
}

// program returns a path that is never looked up on the PATH.
func (t *trial) program(name string) string {
	if filepath.IsAbs(t.bin) {
		return filepath.Join(t.bin, name)
	}
	return "." + string(filepath.Separator) + filepath.Join(t.bin, name)
}
