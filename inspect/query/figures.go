package query

import (
	"slices"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

// The session's own figures for an object, which is given by name.
type (
	podFigures   string
	jobFigures   string
	queueFigures string
	nodeFigures  string
	// placement is what a pod and its task have alike.
	placement string
	// podCounts counts a job's pods by status.
	podCounts [taskstatus.Count]int32
)

var errBlind = unknown("it is unknown: the capture lacks steps that may have changed it")

// follows is an error if the record may lack steps that moved a job's pods or, for "", any pods.
func (f *frame) follows(job string) error {
	if f.reached(f.state().Blind(job)) {
		f.gap = errBlind
		return errBlind
	}
	return nil
}

func (podFigures) fields() []field {
	return []field{
		figure("taskStatus", func(f *frame, p podFigures) (taskstatus.Status, error) { return p.status(f) }),
		fact("placement", func(_ *frame, p podFigures) placement { return placement(p) }).asInline(),
	}
}

func (p podFigures) status(f *frame) (taskstatus.Status, error) {
	pod, err := placement(p).now(f)
	return pod.Status, err
}

func (placement) fields() []field {
	return []field{
		figure("node", func(f *frame, p placement) (string, error) { pod, err := p.now(f); return pod.Node, err }).ifSet(),
		fact("job", func(f *frame, p placement) string { pod, _ := p.now(f); return pod.Job }).ifSet(),
		figure("request", func(f *frame, p placement) (cluster.Resources, error) {
			pod, err := f.object(cluster.KindPod.Named(string(p)))
			if err != nil {
				return nil, err
			}
			return cluster.ResourcesOf(pod.(*cluster.Pod).Requests()), nil
		}),
	}
}

func (p placement) now(f *frame) (state.Pod, error) {
	pod, _ := rowOf(f, &f.state().Pods, string(p))
	if pod.Status == taskstatus.Unknown {
		// The state lists only the pods of jobs, and those that a step has moved.
		o, err := f.object(cluster.KindPod.Named(string(p)))
		if err != nil {
			return pod, err
		}
		given := o.(*cluster.Pod)
		pod = state.Pod{Job: given.Job(), Node: given.Node, Status: taskstatus.Of(given)}
	}
	return pod, f.follows(pod.Job)
}

func (jobFigures) fields() []field {
	return []field{
		figure("phase", func(f *frame, j jobFigures) (vcscheduling.PodGroupPhase, error) {
			return j.now(f).Phase, f.follows(string(j))
		}),
		fact("queue", func(f *frame, j jobFigures) string { return j.now(f).Queue }),
		figure("minimum", func(f *frame, j jobFigures) (int32, error) {
			_, err := f.object(cluster.KindPodGroup.Named(string(j)))
			return j.now(f).Minimum, err
		}),
		figure("pods", func(f *frame, j jobFigures) (podCounts, error) {
			if job := j.now(f); job.Known {
				return job.Pods, f.follows(string(j))
			}
			f.gap = unknown("the count is unknown: the record lacks the job's PodGroup or its pods")
			return podCounts{}, f.gap
		}),
		figure("owner", func(f *frame, j jobFigures) (string, error) {
			group, err := f.object(cluster.KindPodGroup.Named(string(j)))
			if err != nil {
				return "", err
			}
			return qualified(f.session.Input.Cluster.TopOwner(group)), nil
		}),
	}
}

func (j jobFigures) now(f *frame) state.Job {
	job, _ := rowOf(f, &f.state().Jobs, string(j))
	return job
}

func (podCounts) fields() (all []field) {
	for _, status := range statuses() {
		all = append(all, fact(status.String(), func(_ *frame, c podCounts) int32 { return c[status] }).ifSet())
	}
	return append(all, fact("total", func(_ *frame, c podCounts) (total int32) {
		for _, count := range c {
			total += count
		}
		return total
	}))
}

func (nodeFigures) fields() []field {
	room := func(name string, moves bool, pick func(state.Node) cluster.Resources) field {
		return figure(name, func(f *frame, n nodeFigures) (cluster.Resources, error) {
			switch node, found := rowOf(f, &f.state().Nodes, string(n)); {
			case !found || node.LeftOut:
				return nil, absent("the scheduler does not see the node %s", n)
			case !node.Known:
				f.gap = unknown("the room on %s is unknown: the record lacks pods or steps", n)
				return nil, f.gap
			case moves:
				return pick(node), f.follows("")
			default:
				return pick(node), nil
			}
		})
	}
	return []field{
		room("idle", true, idleOf),
		room("releasing", true, func(n state.Node) cluster.Resources { return n.Releasing }),
		room("pipelined", true, func(n state.Node) cluster.Resources { return n.Pipelined }),
		room("allocatable", false, func(n state.Node) cluster.Resources { return n.Allocatable }),
		fact("fault", func(f *frame, n nodeFigures) string {
			node, _ := rowOf(f, &f.state().Nodes, string(n))
			return node.Fault
		}).ifSet(),
	}
}

// idleOf lists a device that is used up, too.
func idleOf(n state.Node) cluster.Resources {
	idle := slices.Clone(n.Idle)
	for _, offered := range n.Allocatable {
		if _, listed := idle.Lookup(offered.Name); !listed {
			idle = append(idle, cluster.Amount{Name: offered.Name})
		}
	}
	return idle
}

// What a queue's figure rests on.
const (
	// ofPlugin figures exist only where a plugin gives queues a share.
	ofPlugin = 1 << iota
	// ofSteps figures are followed from step to step.
	ofSteps
	// ofEnds figures change within a session, but are recorded only as it opens and closes.
	ofEnds
)

func (queueFigures) fields() []field {
	type resources = cluster.Resources
	return []field{
		account("share", ofPlugin|ofSteps, func(q state.Queue) float64 { return q.Share }),
		account("allocated", ofSteps, func(q state.Queue) resources { return q.Allocated }),
		account("deserved", ofPlugin, func(q state.Queue) resources { return q.Account.Deserved }),
		account("limit", ofPlugin, func(q state.Queue) resources { return q.Account.Limit }),
		account("guarantee", ofPlugin, func(q state.Queue) resources { return q.Account.Guarantee }),
		account("request", ofPlugin, func(q state.Queue) resources { return q.Account.Request }),
		account("reserved", ofPlugin|ofEnds, func(q state.Queue) resources { return q.Account.Reserved }),
		account("elastic", ofPlugin|ofEnds, func(q state.Queue) resources { return q.Account.Elastic }),
		account("overused", ofPlugin|ofEnds, func(q state.Queue) bool { return q.Account.Overused }),
		account("jobs", 0, func(q state.Queue) int { return q.Account.Jobs }),
		account("plugin", ofPlugin, func(q state.Queue) string { return q.Account.Plugin }),
		account("parent", 0, func(q state.Queue) string { return q.Account.Parent }).ifSet(),
	}
}

var errNoShares = absent("no plugin gives queues a share: neither proportion nor capacity is configured")

func account[T any](name string, basis int, pick func(state.Queue) T) field {
	return figure(name, func(f *frame, q queueFigures) (none T, _ error) {
		queue, _ := rowOf(f, &f.state().Queues, string(q))
		s := f.state()
		switch {
		case queue.Account == nil && !f.reached(min(s.Acting, s.Closed)):
			return none, unknown("%s is not known yet: the session works it out as it opens", name)
		case queue.Account == nil:
			return none, unknown("%s is unknown: the session recorded no account for the queue", name)
		case basis&ofPlugin != 0 && queue.Account.Plugin == "":
			return none, errNoShares
		case basis&(ofSteps|ofEnds) == 0 || !f.reached(s.Acting) || f.reached(s.Closed):
			return pick(queue), nil
		case basis&ofEnds != 0:
			return none, unknown("%s is unknown here: it is recorded as a session opens and closes", name)
		}
		return pick(queue), f.follows("")
	})
}

// operationDetail stands for a [trace.Step], whose share is 0 where there is none.
type operationDetail struct{ *trace.Step }

func (operationDetail) fields() []field {
	return []field{
		figure("share", func(f *frame, d operationDetail) (float64, error) {
			if !f.survey().shared {
				return 0, errNoShares
			}
			return d.Share, nil
		}),
		fact("recorded", func(_ *frame, d operationDetail) *trace.Step { return d.Step }).asInline(),
	}
}
