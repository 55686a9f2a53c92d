package report_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

// An audit holds the answers about one cluster against each other, and against
// what Volcano decided there.
type audit struct {
	*testing.T
	Name    string
	Cluster json.RawMessage
	Expect  struct {
		Binds     map[string]string
		Evictions []string
	}
	// in has the whole session, and abridged the same with its tables cut short.
	in, abridged *inspect.Inspector
}

func TestQueuesNodesAndPodsOfTheGeneratedClusters(t *testing.T) {
	paths, _ := filepath.Glob("../../fixtures/parity/*.jsonl.gz")
	if len(paths) == 0 {
		t.Fatal("no clusters")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			file, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			lines, err := gzip.NewReader(file)
			for decoder := json.NewDecoder(lines); err == nil && decoder.More(); {
				a := audit{T: t}
				if err = decoder.Decode(&a); err == nil {
					a.run()
				}
			}
			if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func (a *audit) sure(err error) {
	if a.Helper(); err != nil {
		a.Fatalf("%s: %v", a.Name, err)
	}
}

func (a *audit) expect(holds bool, format string, args ...any) {
	if a.Helper(); !holds {
		a.Errorf("%s: %s", a.Name, fmt.Sprintf(format, args...))
	}
}

func (a *audit) run() {
	input, _, err := cluster.Parse(a.Name, a.Cluster)
	a.sure(err)
	input.Now = time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC) // Waiting times and cooldowns have passed.
	s, err := scheduler.Prepare(input)
	a.sure(err)
	a.in, err = inspect.New(s.Run(scheduler.Options{}).Session, inspect.Options{Scheduler: s})
	a.sure(err)
	a.abridged, err = inspect.New(s.Run(scheduler.Options{RowLimit: 1}).Session, inspect.Options{Scheduler: s})
	a.sure(err)

	a.printable(a.in.Queues(), func(w *strings.Builder) { report.Queues(w, report.Terminal{}, a.in.Queues(), report.Options{}) })
	for q := range input.Cluster.Queues().All() {
		a.queue(q.Name)
	}
	a.node(input.Cluster.Nodes().At(0).Name)
	if bound := slices.Sorted(maps.Keys(a.Expect.Binds)); len(bound) > 0 {
		a.placement(bound[len(bound)-1], a.Expect.Binds[bound[len(bound)-1]])
	}
	for _, pod := range a.Expect.Evictions {
		a.eviction(pod)
	}
}

func (a *audit) printable(answer any, write func(*strings.Builder)) {
	_, err := json.Marshal(answer)
	a.sure(err)
	var out strings.Builder
	write(&out)
	for line := range strings.Lines(out.String()) {
		a.expect(ansi.StringWidth(line) <= 80 && !strings.Contains(line, "%!") && !strings.Contains(line, "NaN"), "the line %q", line)
	}
}

func alike(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(1, a) }

func (a *audit) queue(name string) {
	q, err := a.in.ExplainQueue(name)
	a.sure(err)
	a.printable(q, func(w *strings.Builder) { report.Queue(w, report.Terminal{}, q, report.Options{}) })
	for i, r := range q.Resources {
		var held, reserved float64
		for _, h := range q.Holders {
			held, reserved = held+h.Held.Of(r.Resource), reserved+h.Reserved.Of(r.Resource)
		}
		a.expect(alike(held, r.Held) && alike(reserved, r.Reserved), "the holders of %s sum to %v and %v, not to %+v", name, held, reserved, r)
		var share float64
		for _, round := range q.Rounds {
			step := round.Resources[i]
			a.expect(alike(share+step.Divided*float64(q.Weight)/float64(round.Weights), step.Offered), "queue %s, round %d: %+v", name, round.Round, step)
			a.expect(step.Bound != inspect.ByGuarantee || alike(step.Deserved, r.Guaranteed), "queue %s has no such guarantee: %+v", name, step)
			share = step.Deserved
		}
		a.expect(len(q.Rounds) == 0 || alike(share, r.Deserved), "the rounds of %s end at %v, not at %+v", name, share, r)
	}
	// Enqueue places no pod, so it serves the jobs in the order of the opening.
	last, s := -1, a.in.Session()
	for _, e := range s.Events {
		if action, ok := e.Detail.(*trace.Action); ok && action.Name != "enqueue" {
			break
		}
		if at := slices.IndexFunc(q.Waiting, func(j inspect.QueuedJob) bool { return j.Job.String() == e.Job }); at >= 0 && e.Kind == trace.KindTurn {
			a.expect(at > last, "%s is listed out of turn", e.Job)
			last = at
		}
	}
}

func (a *audit) node(name string) {
	n, err := a.in.ExplainNode(name)
	a.sure(err)
	a.printable(n, func(w *strings.Builder) { report.Node(w, report.Terminal{}, n, report.Options{}) })
	for _, r := range n.Resources {
		var held float64
		for _, h := range n.Holders {
			held += h.Held.Of(r.Resource)
		}
		a.expect(alike(held, r.Requested), "the holders of %s sum to %v, not to %+v", name, held, r)
	}
	for _, k := range n.Waiting {
		a.expect(len(k.Rules) > 0 || k.Cause != "", "nothing is said to keep %v off %s: %s", k.Jobs, name, k.Reason)
	}
}

func (a *audit) pod(in *inspect.Inspector, name string) *inspect.PodAnswer {
	p, err := in.ExplainPod("", name)
	a.sure(err)
	a.printable(p, func(w *strings.Builder) { report.Pod(w, report.Terminal{}, p, report.Options{}) })
	return p
}

func (a *audit) placement(name, node string) {
	c := a.pod(a.in, name).Choice
	if c == nil || c.Node != node {
		a.expect(false, "Volcano put %s on %s; the choice is %+v", name, node, c)
		return
	}
	a.expect(c.Scored == 1 || len(c.Ranking) > 1 && c.Ranking[0].Total >= c.Ranking[1].Total-1e-9, "%s: %+v", name, c)
	again := a.pod(a.abridged, name).Choice
	again.Event = c.Event // Folded attempts move it.
	diff := cmp.Diff(c, again)
	a.expect(diff == "", "the choice for %s differs in an abridged session:\n%s", name, diff)
}

func (a *audit) eviction(name string) {
	e := a.pod(a.in, name).Eviction
	if e == nil || e.For == nil {
		a.expect(false, "Volcano evicted %s; the answer is %+v", name, e)
		return
	}
	offered := slices.ContainsFunc(e.Votes, func(v inspect.Vote) bool { return v.Stance == inspect.Offered && v.Tier == e.Tier && v.Reason != "" })
	a.expect(offered && !e.Earlier && (e.Action == "reclaim") == (e.Queue != e.ForQueue), "%s: %+v", name, e)
}
