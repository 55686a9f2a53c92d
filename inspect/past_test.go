package inspect_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/trace"
)

// retold is the golden trace with its sessions changed as they are read. In it
// train's four pods are bound in session 1, and two are evicted in session 6.
type retold struct {
	trace.History
	change   func(*trace.Session)
	refusals []trace.Result
}

func (r retold) Session(id uint64) (*trace.Session, error) {
	s, err := r.History.Session(id)
	if err == nil && r.change != nil {
		r.change(s)
	}
	return s, err
}

func (r retold) Results(uint64) ([]trace.Result, error) { return r.refusals, nil }

func (r retold) explainPod(t *testing.T, id uint64, name string) (*inspect.PodAnswer, error) {
	t.Helper()
	var err error
	if r.History, err = trace.OpenLog("../fixtures/golden/trace-v1"); err != nil {
		t.Fatal(err)
	}
	s, err := r.Session(id)
	if err != nil {
		t.Fatal(err)
	}
	in, err := inspect.New(s, inspect.Options{Log: r})
	if err != nil {
		t.Fatal(err)
	}
	return in.ExplainPod("default", name)
}

func changePod(s *trace.Session, name string, change func(*cluster.Pod)) {
	pod := *s.Input.Cluster.Pods().Get("default", name)
	change(&pod)
	s.Input.Cluster = s.Input.Cluster.Apply(cluster.Delta{Put: []cluster.Object{&pod}})
}

func TestAChoiceIsNeverTakenFromAnotherPodsRecord(t *testing.T) {
	const name = "train-worker-2"
	inLatest := func(change func(*cluster.Pod)) func(*trace.Session) {
		return func(s *trace.Session) {
			if s.ID == 5 {
				changePod(s, name, change)
			}
		}
	}
	for what, c := range map[string]struct {
		change  func(*trace.Session)
		want    inspect.Evidence
		session uint64
	}{
		"the same pod":        {nil, inspect.Recorded, 1},
		"a namesake":          {inLatest(func(p *cluster.Pod) { p.UID = "other" }), inspect.Reconstructed, 0},
		"bound by another":    {inLatest(func(p *cluster.Pod) { p.Node = "spare" }), inspect.Reconstructed, 0},
		"decided by a shadow": {func(s *trace.Session) { s.Origin.Kind = cluster.FromShadow }, inspect.Shadowed, 1},
	} {
		a, err := retold{change: c.change}.explainPod(t, 5, name)
		if err != nil || a.Choice == nil || a.Choice.Evidence != c.want || a.Choice.Session != c.session || a.Choice.Node != "node-a" {
			t.Errorf("%s: %+v, %v", what, a.Choice, err)
		}
	}
}

func TestRefusedBindsAndEvictionsAreSaidToHaveFailed(t *testing.T) {
	r := retold{refusals: []trace.Result{
		{Kind: trace.KindAllocate, Pod: "default/train-worker-2", Error: "no such node"},
		{Kind: trace.KindEvict, Pod: "default/train-worker-0", Error: "forbidden"},
	}}
	if a, err := r.explainPod(t, 1, "train-worker-2"); err != nil || !strings.Contains(strings.Join(a.Choice.Notes, " "), "no such node") {
		t.Errorf("the bind: %+v, %v", a.Choice, err)
	}
	if a, err := r.explainPod(t, 11, "train-worker-0"); err != nil || a.Eviction.Error != "forbidden" || a.State != inspect.Unknown {
		t.Errorf("the eviction: %+v, %v", a, err)
	}
}

func TestHistoryEndsAtTheChosenSession(t *testing.T) {
	if a, err := (retold{}).explainPod(t, 5, "train-worker-0"); err != nil || a.Eviction != nil {
		t.Errorf("before its eviction: %+v, %v", a.Eviction, err)
	}
	if _, err := (retold{}).explainPod(t, 5, "hotfix-worker-0"); !errors.Is(err, workload.ErrNotFound) {
		t.Errorf("before its creation: %v", err)
	}
}
