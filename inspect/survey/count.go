package survey

import (
	"cmp"
	"math"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// What each obstacle adds to a node's distance, to which a lack of room adds at most 1.
const (
	distanceOfRule     = 2
	distanceUnselected = 3
	distanceTooSmall   = 8
	distanceOfNoUse    = 16
)

// Of tallies a probe's survey. lasts says whether a rule outlives the pods on a
// node, and daemons holds, by node, the requests of the pods that never leave it.
func Of(raw *scheduler.Survey, lasts func(trace.Code) bool, daemons map[string]cluster.Resources) *Tally {
	t := &Tally{Total: raw.Len(), Rules: []RuleCount{}, Survey: raw}
	for i, resource := range raw.Resources {
		t.All.Rooms = append(t.All.Rooms, Room{Resource: resource, Wanted: raw.Request[i]})
	}
	v := &verdict{survey: raw, lasts: lasts, daemonsOn: daemons, daemons: make([]float64, len(raw.Resources))}
	inService := false
	for i := 0; i < raw.Len() && !inService; i++ {
		v.judge(i)
		inService = v.large() && v.repairs == 0
	}
	sets := nestedSets{sets: [...]*Set{&t.All, &t.Matching, &t.Large, &t.Reachable, &t.Open}, apart: [setCount]bool{true}}
	for i := range raw.Len() {
		v.judge(i)
		// That a node is out for repair is beside the point if the pod could not use it anyway.
		if v.ofNoUse = v.repairs > 0 && (!v.large() || v.barred && inService); v.ofNoUse {
			v.reasons = slices.DeleteFunc(slices.Clone(v.reasons), IsRepair)
		}
		v.distance += float64(distanceOfRule*v.rules + distanceUnselected*lists.OneIf(!v.selected) +
			distanceTooSmall*lists.OneIf(v.slots == 0) + distanceOfNoUse*lists.OneIf(v.ofNoUse))
		sets.add(v)
		t.countRules(v)
	}
	sets.finish()
	for i := range t.Rules {
		t.Rules[i].Examples = t.Rules[i].Nearest.Names()
	}
	slices.SortStableFunc(t.Rules, func(a, b RuleCount) int { return cmp.Or(b.Nodes-a.Nodes, b.Alone-a.Alone) })
	t.Selected, t.Room = t.Matching.Nodes, t.Matching.Lacking()
	t.Nearest = lists.Map(lists.First(t.All.Roomiest, maxNearest), t.NearMiss)
	return t
}

// A verdict is how one node stands to the pod. One serves each node in turn.
type verdict struct {
	survey    *scheduler.Survey
	lasts     func(trace.Code) bool
	daemonsOn map[string]cluster.Resources

	Candidate
	// daemons holds what those pods take of each of the survey's resources.
	daemons         []float64
	selected, short bool
	// rules counts the other reasons, and repairs those of them that are [IsRepair].
	rules, repairs int
	// barred is set if a lasting rule besides those refuses it.
	barred, ofNoUse bool
	// The node would hold slots pods like this one if empty, and has room for free now.
	slots, free int
}

func (v *verdict) large() bool { return v.selected && v.slots > 0 && !v.ofNoUse }

func (v *verdict) judge(node int) {
	v.SurveyedNode = v.survey.At(node)
	v.reasons, v.distance = Reasons(&v.SurveyedNode), 0
	v.selected, v.short, v.rules, v.repairs, v.barred, v.ofNoUse = true, false, 0, 0, false, false
	for i := range v.reasons {
		switch reason := &v.reasons[i]; {
		case IsShortage(reason.Code):
			v.short = true
		case reason.Code == trace.CodeNodeSelector:
			v.selected = false
		case IsRepair(*reason):
			v.rules, v.repairs = v.rules+1, v.repairs+1
		default:
			v.rules, v.barred = v.rules+1, v.barred || v.lasts(reason.Code)
		}
	}
	daemons := v.daemonsOn[v.Node.Name]
	slots, free := float64(math.MaxInt16), float64(math.MaxInt16)
	for i, request := range v.survey.Request {
		v.daemons[i] = daemons.Of(v.survey.Resources[i])
		if request > 0 {
			slots, free = min(slots, (v.Allocatable[i]-v.daemons[i]+tolerance)/request), min(free, (v.Free[i]+tolerance)/request)
			if v.Free[i] < request {
				v.distance += min(1-v.Free[i]/request, 1) / float64(len(v.survey.Request))
			}
		}
	}
	v.slots, v.free = max(int(slots), 0), max(int(free), 0)
}

// depth returns how many of the tally's sets hold the node.
func (v *verdict) depth() int {
	large := v.large()
	return 1 + lists.OneIf(v.selected) + lists.OneIf(large) +
		lists.OneIf(large && !v.barred && v.repairs == 0) + lists.OneIf(large && v.rules == 0)
}

func (t *Tally) countRules(v *verdict) {
	large := v.large()
	for _, reason := range v.reasons {
		rule, alone := t.rule(reason), len(v.reasons) == 1 && !v.ofNoUse
		rule.Nodes++
		rule.Alone += lists.OneIf(alone)
		rule.Roomy += lists.OneIf(large && !v.short)
		rule.Large += lists.OneIf(large)
		if alone || v.repairs == len(v.reasons) && !v.ofNoUse {
			rule.Gain += v.free
		}
		rule.Nearest.offer(&v.Candidate)
	}
}

const setCount = 5

// nestedSets sums sets that each lie within the one before. Most are equal to
// that one, so a set is summed apart only once a node tells the two apart.
type nestedSets struct {
	sets  [setCount]*Set
	apart [setCount]bool
}

func (n *nestedSets) add(node *verdict) {
	depth := node.depth()
	if depth < setCount && !n.apart[depth] {
		n.finish()
		set := n.sets[depth]
		set.Rooms, set.Roomiest, n.apart[depth] = slices.Clone(set.Rooms), slices.Clone(set.Roomiest), true
	}
	for i, set := range n.sets[:depth] {
		if n.apart[i] {
			set.add(node)
		}
	}
}

// finish fills in the sets that were not summed apart.
func (n *nestedSets) finish() {
	for i, set := range n.sets {
		if !n.apart[i] {
			*set = *n.sets[i-1]
		}
	}
}

func (s *Set) add(node *verdict) {
	s.Nodes++
	s.Slots += node.slots
	s.Roomiest.offer(&node.Candidate)
	for i := range s.Rooms {
		room, free := &s.Rooms[i], max(node.Free[i], 0)
		room.Allocatable += node.Allocatable[i]
		room.Free += free
		room.MostFree = max(room.MostFree, free)
		if daemons := node.daemons[i]; node.Allocatable[i]-daemons > room.Largest {
			room.Largest, room.Daemons = node.Allocatable[i]-daemons, daemons
		}
		room.Short += lists.OneIf(free+tolerance < room.Wanted)
	}
}

func (s *Shortlist) offer(node *Candidate) {
	at := len(*s)
	for at > 0 && node.distance < (*s)[at-1].distance {
		at--
	}
	if at < maxExamples {
		*s = slices.Insert(lists.First(*s, maxExamples-1), at, *node)
	}
}
