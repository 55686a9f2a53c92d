// Package shadow compares what Volcano is seen to do with what the sessions
// here decide. Each of its binds and evictions gets a session of evidence, which
// runs on the cluster as it was just before, and follows Volcano's choices.
//
// The two never see the same cluster at the same moment, and Volcano breaks
// ties at random. A difference is therefore reported only if it survives going
// back to the cluster as it was before Volcano acted, and several tie orders.
package shadow

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// seeds is how many tie orders must all disagree with Volcano.
const seeds = 8

// Options describe the Volcano that is shadowed.
type Options struct {
	// Grace is the longest that it may lag behind the cluster.
	Grace time.Duration
	// ScoresAll reports whether it scores every node of a cluster this large.
	ScoresAll func(nodes int) bool
	// Run is how the shadow's sessions are run.
	Run scheduler.Options
}

// Judge compares one session after another: call Review before running each,
// and Expect after.
type Judge struct {
	Options
	previous *cluster.Cluster
	// rounds holds Volcano's moves that are yet to be judged.
	rounds []*round
	// unrecorded holds the comparisons that needed no session of their own.
	unrecorded []trace.Comparison
	// expected holds the last session's decisions.
	expected map[act]*expectation
	// Within the grace period, decided holds what sessions have decided,
	// possible what Volcano has begun by chance, and departed what was deleted.
	decided, possible recentActs
	departed          []departure
	// nodesChanged is when a node, or what one holds, last changed.
	nodesChanged time.Time
}

type departure struct {
	object cluster.Object
	at     time.Time
}

// NewJudge returns a judge that has seen nothing yet.
func NewJudge(options Options) *Judge {
	return &Judge{Options: options, decided: recentActs{}, possible: recentActs{}}
}

// recentActs holds the largest count of each act, and when that was last reached.
type recentActs map[act]sighting

type sighting struct {
	count int
	at    time.Time
}

func (m recentActs) add(acts map[act]int, now time.Time) {
	for a, count := range acts {
		if count >= m[a].count {
			m[a] = sighting{count, now}
		}
	}
}

func (m recentActs) forget(horizon time.Time) {
	maps.DeleteFunc(m, func(_ act, s sighting) bool { return s.at.Before(horizon) })
}

func (m recentActs) counts() map[act]int {
	counts := make(map[act]int, len(m))
	for a, s := range m {
		counts[a] = s.count
	}
	return counts
}

// An act is one kind of decision about one job.
type act struct {
	decision trace.Topic
	job      string
}

func (a act) judged(verdict trace.Agreement, text string) trace.Comparison {
	return trace.Comparison{Topic: a.decision, Verdict: verdict, Job: a.job, Text: text}
}

// actsOf counts a session's decisions: an eviction for the job that it serves.
func actsOf(result *scheduler.Result) map[act]int {
	acts := map[act]int{}
	for i := range result.Jobs {
		job := &result.Jobs[i]
		if cluster.Unadmitted(job.PodGroup) && (job.Phase == vcscheduling.PodGroupInqueue || job.Phase == vcscheduling.PodGroupRunning) {
			acts[act{trace.TopicAdmit, job.Name}]++
		}
	}
	for _, bind := range result.Binds {
		acts[act{trace.TopicBind, bind.Pod.Job()}]++
	}
	for _, eviction := range result.Evictions {
		acts[act{trace.TopicEvict, eviction.For.Job()}]++
	}
	return acts
}

func uidOf(c *cluster.Cluster, job string) types.UID {
	if group := c.PodGroups().Named(job); group != nil {
		return group.UID
	}
	return ""
}

// variant returns s on another cluster, with another seed.
func variant(s *scheduler.Scheduler, c *cluster.Cluster, seed uint64) (*scheduler.Scheduler, error) {
	in := s.Input()
	in.Cluster, in.Seed = c, seed
	return s.Fork(in)
}

func (j *Judge) decide(s *scheduler.Scheduler) *scheduler.Result {
	options := j.Run
	options.Untraced = true
	return s.Run(options)
}
