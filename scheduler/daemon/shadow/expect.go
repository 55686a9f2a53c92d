package shadow

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// An expectation is a decision that every session since some time has made.
type expectation struct {
	uid    types.UID
	count  int
	since  time.Time
	judged bool
}

// Expect notes a session's decisions, and judges, once each, those that Volcano
// has not followed within the grace period. It sets the session's comparisons.
func (j *Judge) Expect(s *scheduler.Scheduler, result *scheduler.Result) {
	in := s.Input()
	expected := map[act]*expectation{}
	var overdue []act
	acts := actsOf(result)
	j.decided.add(acts, in.Now)
	for a, count := range acts {
		e, uid := j.expected[a], uidOf(in.Cluster, a.job)
		if e == nil || e.uid != uid || e.count != count {
			e = &expectation{uid: uid, count: count, since: in.Now}
		}
		expected[a] = e
		if !e.judged && in.Now.Sub(e.since) >= j.Grace {
			e.judged, overdue = true, append(overdue, a)
		}
	}
	j.previous, j.expected = in.Cluster, expected
	slices.SortFunc(overdue, compareActs)
	result.Session.Comparisons, j.unrecorded = slices.Concat(j.unrecorded, j.judgeOverdue(s, overdue)), nil
}

func compareActs(a, b act) int {
	return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.decision, b.decision))
}

func (j *Judge) judgeOverdue(s *scheduler.Scheduler, overdue []act) []trace.Comparison {
	byChance := map[act]bool{}
	for seed := uint64(0); seed < seeds && len(byChance) < len(overdue); seed++ {
		trial, err := variant(s, s.Input().Cluster, seed)
		if err != nil {
			break
		}
		acts := actsOf(j.decide(trial))
		for _, a := range overdue {
			if acts[a] == 0 {
				byChance[a] = true
			}
		}
	}
	return lists.Map(overdue, func(a act) trace.Comparison {
		if byChance[a] {
			return a.judged(trace.Chance, "")
		}
		return a.judged(trace.Differed, j.unfollowed(a, s.Input().Cluster.Nodes().Len()))
	})
}

func (j *Judge) unfollowed(a act, nodes int) string {
	pods := text.Count(j.expected[a].count, "pod")
	decision, caveat := "admitted "+a.job, ""
	switch a.decision {
	case trace.TopicBind:
		decision = fmt.Sprintf("bound %s of %s", pods, a.job)
	case trace.TopicEvict:
		decision = fmt.Sprintf("evicted %s for %s", pods, a.job)
		if !j.ScoresAll(nodes) {
			caveat = " (it searches only a sample of the nodes for victims)"
		}
	}
	return fmt.Sprintf("the shadow would have %s, and after %s Volcano has not%s", decision, j.Grace, caveat)
}
