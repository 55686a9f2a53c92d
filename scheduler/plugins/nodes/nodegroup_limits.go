package nodes

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// groupLimits holds, for the queues that state any, the most that they may hold in
// each group of nodes. A nil *groupLimits limits nothing.
type groupLimits struct {
	// byQueue has nil for a queue whose limits cannot be read.
	byQueue map[*session.Queue]map[string]*groupLimit
	space   *vector.Space
}

type groupLimit struct {
	dims       []int
	most, held vector.Vector
}

func newGroupLimits(s *session.Session) *groupLimits {
	l := &groupLimits{byQueue: map[*session.Queue]map[string]*groupLimit{}, space: s.Space}
	for _, q := range s.Queues {
		written, readable := cluster.NodeGroupLimits(q.Object.Annotations[cluster.NodeGroupLimitsAnnotation])
		if !readable {
			l.byQueue[q] = nil
		}
		if len(written) == 0 {
			continue
		}
		l.byQueue[q] = map[string]*groupLimit{}
		for group, list := range written {
			l.byQueue[q][group] = newGroupLimit(s.Space, list)
		}
		for _, job := range q.Jobs {
			for _, pod := range job.Group.Pods {
				if n := s.NodeNamed(pod.Node); n != nil && pod.Initial.Holding() && l.on(q, n) != nil {
					l.on(q, n).held.Add(pod.Request)
				}
			}
		}
	}
	return l
}

func newGroupLimit(space *vector.Space, list corev1.ResourceList) *groupLimit {
	limit := &groupLimit{most: space.Of(list), held: space.Zero()}
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if d, ok := space.Dim(name); ok {
			limit.dims = append(limit.dims, d)
		}
	}
	return limit
}

func (l *groupLimits) on(q *session.Queue, n *session.Node) *groupLimit {
	if group, labelled := n.Object.Labels[nodeGroupLabel]; labelled {
		return l.byQueue[q][group]
	}
	return nil
}

func (l *groupLimits) observe(change session.Change) {
	if l == nil {
		return
	}
	if limit := l.on(change.Task.Job.Queue, change.Node); limit != nil {
		for d, amount := range change.Pod().Request {
			limit.held[d] += float64(change.Sign) * amount
		}
	}
}

func (l *groupLimits) rules(t *session.Task) []session.Rule {
	if l == nil {
		return nil
	}
	if _, stated := l.byQueue[t.Job.Queue]; !stated {
		return nil
	}
	return []session.Rule{groupLimitRule{l, t.Job.Queue, t.Pod.Request}}
}

type groupLimitRule struct {
	*groupLimits
	queue   *session.Queue
	request vector.Vector
}

func (r groupLimitRule) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	if r.byQueue[r.queue] == nil {
		return append(reasons, trace.Reason{Code: trace.CodeNodeGroupLimit})
	}
	if limit := r.on(r.queue, n); limit != nil {
		for _, d := range limit.dims {
			if limit.held[d]+r.request[d]-limit.most[d] >= vector.Negligible {
				reasons = append(reasons, trace.Reason{Code: trace.CodeNodeGroupLimit, Subject: string(r.space.Name(d))})
			}
		}
	}
	return reasons
}

func (r groupLimitRule) Labels() []string { return []string{nodeGroupLabel} }

func (r groupLimitRule) Follow(change session.Change) bool {
	return change.Task.Job.Queue == r.queue && r.on(r.queue, change.Node) != nil
}
