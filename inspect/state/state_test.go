package state

import (
	"math"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/trace"
)

func inputs(t *testing.T) map[string]cluster.Input {
	all := map[string]cluster.Input{}
	for _, c := range fixtures.Cases() {
		in, origin, err := cluster.ReadFS(fixtures.FS, c.Path)
		if err != nil {
			t.Fatal(err)
		}
		all[c.Name] = source.FromInput(in, origin).Input()
	}
	for _, workload := range scale.Workloads() {
		all[string(workload)] = scale.Build(workload, 20)
	}
	return all
}

// The state is worked out from the steps alone, and the scheduler counts for
// itself: wherever it recorded a count, the two must agree.
func TestStateAgreesWithTheScheduler(t *testing.T) {
	met := map[trace.Kind]int{}
	for name, in := range inputs(t) {
		t.Run(name, func(t *testing.T) {
			first, err := scheduler.Prepare(in)
			if err != nil {
				t.Fatal(err)
			}
			sim := simulation.Start(first)
			for range 3 {
				index := sim.Scheduler()
				session := sim.Step(scheduler.Options{}).Session
				s := New(session, index)
				for i := range session.Events {
					met[session.Events[i].Kind]++
					checkStep(t, s, session, i)
				}
				checkNodes(t, s, len(session.Events), index, sim.Scheduler())
			}
		})
	}
	for _, kind := range []trace.Kind{trace.KindAllocate, trace.KindPipeline, trace.KindEvict, trace.KindDiscard, trace.KindCommit} {
		if met[kind] == 0 {
			t.Errorf("no cluster had a step of kind %s", kind)
		}
	}
}

func checkStep(t *testing.T, s *State, session *trace.Session, i int) {
	e := &session.Events[i]
	checkGang := func(gang trace.Gang) {
		pods := s.Jobs.At(s.Jobs.Row(e.Job), i).Now.Pods
		if ready := pods[taskstatus.Allocated] + pods[taskstatus.Binding] + pods[taskstatus.Bound] + pods[taskstatus.Running] + pods[taskstatus.Succeeded]; ready != gang.Ready ||
			pods[taskstatus.Pending] != gang.Pending || pods[taskstatus.Pipelined] != gang.Pipelined {
			t.Errorf("step %d: %s has pods %v, the scheduler %+v", i, e.Job, pods, gang)
		}
	}
	switch detail := e.Detail.(type) {
	case *trace.Gang:
		checkGang(*detail)
	case *trace.JobStatus:
		checkGang(detail.Gang)
	case *trace.QueueState:
		if was := s.Queues.At(s.Queues.Row(e.Queue), i).Was; was.Account != nil && !alike(was.Allocated, detail.Allocated) {
			t.Errorf("step %d: queue %s holds %v, by the scheduler %v", i, e.Queue, was.Allocated, detail.Allocated)
		}
	case *trace.Statement:
		if open := s.Statement(i - 1); len(open) != len(detail.Operations) || len(s.Statement(i)) > 0 {
			t.Errorf("step %d ends %v, but steps %v were open", i, detail.Operations, open)
		}
	}
}

// checkNodes compares the room at the end with that of the next session, by
// when whatever was leaving has gone.
func checkNodes(t *testing.T, s *State, end int, this, next *scheduler.Scheduler) {
	for row := range s.Nodes.Len() {
		node := s.Nodes.At(row, end)
		before, _ := this.NodeRoom(node.Name)
		after, _ := next.NodeRoom(node.Name)
		if !alike(s.Nodes.At(row, 0).Now.Idle, before.Idle) {
			t.Errorf("node %s does not begin with %v", node.Name, before.Idle)
		}
		if got, want := plus(node.Now.Idle, 1, node.Now.Releasing), plus(after.Idle, 1, after.Releasing); !alike(got, want) {
			t.Errorf("node %s ends with %v, and then has %v", node.Name, got, want)
		}
	}
}

func alike(a, b cluster.Resources) bool {
	for _, difference := range plus(a, -1, b) {
		if math.Abs(difference.Value) > 1e-3 {
			return false
		}
	}
	return true
}

func TestACaptureWithoutPodsLeavesRoomUnknown(t *testing.T) {
	index, err := scheduler.Prepare(scale.Build(scale.Burst, 2))
	if err != nil {
		t.Fatal(err)
	}
	session := index.Run(scheduler.Options{}).Session
	session.Origin = cluster.Origin{Kind: cluster.FromProcess, Unread: []cluster.Kind{cluster.KindPod}}
	s, end := New(session, index), len(session.Events)
	if node, job := s.Nodes.At(0, end).Now, s.Jobs.At(0, end).Now; node.Known || job.Known {
		t.Errorf("claims to know %+v and %+v", node, job)
	}
}
