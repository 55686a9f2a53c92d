package inspect_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// A recording is a trace whose session n happens n minutes after demo.Now.
type recording struct {
	trace.Memory
	t       *testing.T
	results map[uint64][]trace.Result
	// synthetic marks the sessions that are added.
	synthetic trace.Synthetic
	// origin is the cluster's scheduler unless it is set.
	origin cluster.OriginKind
}

func minute(n int) time.Time { return demo.Now.Add(time.Duration(n) * time.Minute) }

func (r *recording) add(times int, manifests ...string) {
	in, _, err := cluster.Parse("test.yaml", []byte(strings.Join(manifests, "\n---\n")))
	if err != nil {
		r.t.Fatal(err)
	}
	for range times {
		in.Now = minute(len(r.Summaries()) + 1)
		s, err := scheduler.Prepare(in)
		if err != nil {
			r.t.Fatal(err)
		}
		session := s.Run(scheduler.Options{}).Session
		session.Origin.Kind, session.Synthetic = cmp.Or(r.origin, cluster.FromScheduler), r.synthetic
		r.Add(session)
	}
}

func (r *recording) Results(id uint64) ([]trace.Result, error) { return r.results[id], nil }

func (r *recording) Tail(func([]trace.Summary) bool) (trace.Tail, error) {
	all := slices.Clone(r.Summaries())
	for i := range all {
		for _, result := range r.results[all[i].ID] {
			if result.Error != "" {
				all[i].Failed++
			}
		}
	}
	return trace.Tail{Sessions: all}, nil
}

func (r *recording) explain(id uint64, job string) *inspect.JobAnswer {
	session, err := r.Session(id)
	if err != nil {
		r.t.Fatal(err)
	}
	in, err := inspect.New(session, inspect.Options{Log: r})
	if err != nil {
		r.t.Fatal(err)
	}
	return explainJob(r.t, in, job)
}

func nodeYAML(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s}, spec: {%s}, status: {allocatable: {cpu: 8}}}", name, spec)
}

// jobYAML is an admitted job of one pod, which runs if it is given a node.
func jobYAML(name string, created, cpus int, node string) string {
	return fmt.Sprintf(`
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: %[1]s, namespace: lab, creationTimestamp: %[2]q}
spec: {minMember: 1}
status: {phase: Inqueue}
---
apiVersion: v1
kind: Pod
metadata: {name: %[1]s-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: %[1]s}}
spec:
  schedulerName: volcano
  nodeName: %[4]q
  containers: [{name: main, resources: {requests: {cpu: %[3]d}}}]`, name, minute(created).Format(time.RFC3339), cpus, node)
}

func periodsOf(a *inspect.JobAnswer) string {
	if a.History == nil {
		return "none"
	}
	var periods []string
	for _, p := range a.History.Periods {
		periods = append(periods, fmt.Sprint(p.Code, "@", p.Session))
	}
	return strings.Join(periods, " ")
}

func TestHistoryTellsEarlierCausesAndWhoOvertook(t *testing.T) {
	r := &recording{t: t}
	open, cordoned := nodeYAML("node-a", ""), nodeYAML("node-a", "unschedulable: true")
	big, old := jobYAML("big", 3, 8, ""), jobYAML("old", 0, 2, "node-a")
	r.add(2, cordoned)
	r.add(3, cordoned, big)
	r.add(2, open, big, old)
	r.add(1, open, big, old, jobYAML("small", 7, 1, ""), jobYAML("senior", 1, 1, ""))
	r.add(1, open, big, old, jobYAML("small", 7, 1, "node-a"), jobYAML("brief", 8, 1, ""), jobYAML("weightless", 8, 0, ""))
	r.add(1, open, big, old, jobYAML("small", 7, 1, "node-a"))

	answer := r.explain(10, "big")
	if got, want := periodsOf(answer), "NodeUnschedulable@3 InsufficientResources@6"; got != want {
		t.Fatalf("periods are %s, want %s", got, want)
	}
	h := answer.History
	var overtakers []string
	for _, o := range h.Overtakers {
		overtakers = append(overtakers, fmt.Sprint(o.Job.Name, "@", o.Session))
	}
	if want := []string{"small@8", "brief@9"}; !slices.Equal(overtakers, want) || h.Overtaken != len(want) {
		t.Errorf("overtaken %d times, by %v; want %v", h.Overtaken, overtakers, want)
	}
	if h.Sampled || h.Earlier {
		t.Errorf("the history is whole, but says sampled=%t earlier=%t", h.Sampled, h.Earlier)
	}
	if got, want := periodsOf(r.explain(5, "big")), "NodeUnschedulable@3"; got != want {
		t.Errorf("as of session 5 the periods are %s, want %s", got, want)
	}
}

func TestHistoryOfALongWaitIsSampledYetFindsTheChange(t *testing.T) {
	r := &recording{t: t}
	for i := range 100 {
		spec := "unschedulable: true"
		if i >= 61 {
			spec = "taints: [{key: repair, effect: NoSchedule}]"
		}
		r.add(1, nodeYAML("node-a", spec), nodeYAML(fmt.Sprint("spare-", i), spec), jobYAML("big", -60, 8, ""))
	}
	answer := r.explain(100, "big")
	if got, want := periodsOf(answer), "NodeUnschedulable@1 NodeTaint@62"; got != want {
		t.Fatalf("periods are %s, want %s", got, want)
	}
	if h := answer.History; !h.Sampled || !h.Earlier {
		t.Errorf("sampled=%t earlier=%t, want both", h.Sampled, h.Earlier)
	}
}

func TestFailedBindsAreCountedFromTheTrace(t *testing.T) {
	r := &recording{t: t, results: map[uint64][]trace.Result{}}
	r.add(4, nodeYAML("node-a", ""), jobYAML("train", 0, 1, ""))
	for id := uint64(1); id <= 4; id++ {
		r.results[id] = []trace.Result{{Session: id, Kind: trace.KindAllocate, Pod: "lab/train-0", Node: "node-a", Error: "the webhook says no"}}
	}
	r.results[4][0].Error = ""

	root := r.explain(3, "train").Root()
	if root == nil || root.Code != inspect.BindFailed || !strings.Contains(root.Summary, "3 binds failed on node-a: the webhook says no") {
		t.Errorf("after three failures the root cause is %+v", root)
	}
	if got := rootOrState(r.explain(4, "train")); got != string(inspect.Schedulable) {
		t.Errorf("once a bind has succeeded the answer is %s, want Schedulable", got)
	}
}

func TestASessionThatWasMadeUpDoesNotEndAWait(t *testing.T) {
	r := &recording{t: t}
	cordoned, big := nodeYAML("node-a", "unschedulable: true"), jobYAML("big", 1, 8, "")
	r.add(2, cordoned, big)
	r.synthetic = trace.SyntheticRescue
	r.add(1, cordoned)
	r.synthetic = ""
	r.add(2, cordoned, big)
	if got := periodsOf(r.explain(5, "big")); got != "NodeUnschedulable@1" {
		t.Errorf("got the periods %s, want one since the first session", got)
	}
}

func TestACauseKeepsItsKeyUntilItsFiguresMove(t *testing.T) {
	r := &recording{t: t}
	node, big := nodeYAML("node-a", ""), jobYAML("big", 1, 8, "")
	r.add(2, node, big, jobYAML("old", 0, 2, "node-a"))
	r.add(1, node, big, jobYAML("old", 0, 1, "node-a"))
	first, same, less := r.explain(1, "big").Root(), r.explain(2, "big").Root(), r.explain(3, "big").Root()
	if first.Key() != same.Key() || first.Key() == less.Key() || first.Code != less.Code {
		t.Errorf("the keys are %v, %v and %v", first.Key(), same.Key(), less.Key())
	}
}
