package trace

import (
	"encoding/json"
	"fmt"

	"github.com/vcdebug/vcdebug/trace/wire"
)

// Comparison is one decision of Volcano or of its shadow, set beside the other's.
type Comparison struct {
	// Topic is empty if the trace does not say.
	Topic   Topic     `json:"decision,omitempty"`
	Verdict Agreement `json:"verdict"`
	// Job is a PodGroup. Pod, and the Node that Volcano gave it, are set for [TopicNode].
	Job  string `json:"job,omitempty"`
	Pod  string `json:"pod,omitempty"`
	Node string `json:"node,omitempty"`
	// Obstacle is set if the verdict is [Unjudged].
	Obstacle Obstacle `json:"obstacle,omitempty"`
	// Text says who did what, if they differed.
	Text string `json:"text,omitempty"`
}

// Subject returns the pod or else the job.
func (c Comparison) Subject() string {
	if c.Pod != "" {
		return c.Pod
	}
	return c.Job
}

// Topic is the decision that a Comparison is about.
type Topic string

// The topics. A node is compared for a pod, the others for a job.
const (
	TopicAdmit Topic = "admit"
	TopicBind  Topic = "bind"
	TopicEvict Topic = "evict"
	TopicNode  Topic = "node"
)

// Agreement is how a Comparison came out.
type Agreement string

// The agreements.
const (
	Agreed   Agreement = "agreed"
	Tied     Agreement = "tie"    // Volcano took another node with the same score.
	Chance   Agreement = "chance" // Timing, or the order of ties, explains a difference.
	Differed Agreement = "differed"
	Unjudged Agreement = "unjudged" // Volcano took another node, which breaks no lasting rule.
)

// Obstacle says why a node that the shadow would not have taken is not held against Volcano.
type Obstacle string

// The obstacles.
const (
	ObstacleSampled   Obstacle = "sampled"   // Volcano scores only some of the nodes.
	ObstacleUnsettled Obstacle = "unsettled" // Nodes had just changed, or other pods were being placed.
	ObstacleUnplaced  Obstacle = "unplaced"  // The shadow's session did not search for a node for the pod.
)

// Compared counts comparisons by verdict.
type Compared struct {
	Agreed   int32 `json:"agreed"`
	Tied     int32 `json:"tie"`
	Chance   int32 `json:"chance"`
	Differed int32 `json:"differed"`
	Unjudged int32 `json:"unjudged"`
	// Partial is set for a trace that kept only the differences, so that the other counts are not known.
	Partial bool `json:"partial,omitempty"`
}

// IsZero reports whether nothing was counted.
func (c Compared) IsZero() bool { return c == Compared{Partial: c.Partial} }

// OnlyDiffered reports whether nothing is known of the other verdicts.
func (c Compared) OnlyDiffered() bool { return c == Compared{Differed: c.Differed, Partial: true} }

// MarshalJSON leaves out the counts that are not known.
func (c Compared) MarshalJSON() ([]byte, error) {
	if c.OnlyDiffered() {
		return fmt.Appendf(nil, `{"differed":%d,"partial":true}`, c.Differed), nil
	}
	type plain Compared
	return json.Marshal(plain(c))
}

// Add adds other's counts to c.
func (c *Compared) Add(other Compared) {
	*c = Compared{
		c.Agreed + other.Agreed, c.Tied + other.Tied, c.Chance + other.Chance, c.Differed + other.Differed,
		c.Unjudged + other.Unjudged, c.Partial || other.Partial,
	}
}

// ComparedIn sums the counts of sessions.
func ComparedIn(sessions []Summary) (sum Compared) {
	for i := range sessions {
		sum.Add(sessions[i].Compared)
	}
	return sum
}

func (c *Compared) count(comparisons []Comparison) {
	for i := range comparisons {
		switch comparisons[i].Verdict {
		case Agreed:
			c.Agreed++
		case Tied:
			c.Tied++
		case Chance:
			c.Chance++
		case Differed:
			c.Differed++
		case Unjudged:
			c.Unjudged++
		}
	}
}

// Differences returns the comparisons that differed, by the index of the event
// that shows each best: the pod's choice of a node, how the job's turn ended,
// some other step about either, or else the session's first.
func (s *Session) Differences() map[int][]Comparison {
	type shown struct{ event, rank int }
	best := map[Comparison]*shown{}
	for _, c := range s.Comparisons {
		if c.Verdict == Differed {
			best[Comparison{Job: c.Job}], best[Comparison{Pod: c.Pod}] = new(shown), new(shown)
		}
	}
	if len(best) == 0 || len(s.Events) == 0 {
		return nil
	}
	delete(best, Comparison{})
	for i := range s.Events {
		e := &s.Events[i]
		for _, about := range [...]Comparison{{Job: e.Job}, {Pod: e.Pod}} {
			if at, rank := best[about], telling(e, about.Pod != ""); at != nil && rank >= at.rank {
				*at = shown{i, rank}
			}
		}
	}
	differences := map[int][]Comparison{}
	for _, c := range s.Comparisons {
		if c.Verdict != Differed {
			continue
		}
		event := 0
		for _, at := range [...]*shown{best[Comparison{Job: c.Job}], best[Comparison{Pod: c.Pod}]} {
			if at != nil && at.rank > 0 {
				event = at.event
			}
		}
		differences[event] = append(differences[event], c)
	}
	return differences
}

// telling ranks an event by how much it says of what became of a pod, or else of a job.
func telling(e *Event, ofPod bool) int {
	switch {
	case ofPod && e.Kind == KindChoice, !ofPod && e.Kind == KindCommit:
		return 5
	case ofPod && e.Kind == KindFilter, !ofPod && (e.Kind == KindDiscard || e.Kind == KindHold):
		return 4
	case e.Kind == KindAdmit || e.Kind == KindAsk && e.Outcome == Reject:
		return 3
	case e.Kind != KindJobStatus:
		return 2
	}
	return 1
}

func codeComparison(c *wire.Coder, v *Comparison) {
	wire.Word(c, &v.Topic)
	wire.Word(c, &v.Verdict)
	wire.Name(c, &v.Job)
	wire.Text(c, &v.Pod)
	wire.Word(c, &v.Node)
	wire.Word(c, &v.Obstacle)
	wire.Text(c, &v.Text)
}

func codeCompared(c *wire.Coder, v *Compared) {
	for _, count := range [...]*int32{&v.Agreed, &v.Tied, &v.Chance, &v.Differed, &v.Unjudged} {
		wire.Int(c, count)
	}
	wire.Bool(c, &v.Partial)
}
