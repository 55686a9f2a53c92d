package rerun_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func branchOf(t *testing.T, from *trace.Session, line string) (*rerun.Branch, error) {
	t.Helper()
	var scenario rerun.Scenario
	if err := scenario.Parse(strings.Fields(line)); err != nil {
		return nil, err
	}
	base, err := scheduler.Prepare(from.Input)
	if err != nil {
		t.Fatal(err)
	}
	return scenario.Branch(t.Context(), from, base)
}

func cappedGang(t *testing.T) *trace.Session {
	job := `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: idle}, spec: {queue: test, schedulerName: volcano, minAvailable: 1,
  tasks: [{name: worker, replicas: 1, template: {spec: {containers: [{name: c, image: i, resources: {requests: {cpu: "99"}}}]}}}]}}`
	s := sessionOn(t, packing(2, ""), node("a", ""), node("b", ""), queue("weight: 1, capability: {cpu: 10}"), gang("wide", "phase: Inqueue", 2), job)
	s.ID = 7
	return s
}

func TestEachChangeReachesTheBranchsInput(t *testing.T) {
	from := cappedGang(t)
	for line, want := range map[string]string{
		"queue/test weight=3":                                "queue test: weight 1 → 3",
		"queue/test capability.nvidia.com/gpu=4 priority=2":  "queue test: capability nvidia.com/gpu → 4; priority → 2",
		"queue/test capability=null":                         "queue test: capability cpu 10 → unset",
		"node/a labels.example.com/rack=7 allocatable.cpu=9": "node a: labels example.com/rack → 7; allocatable cpu 8 → 9",
		"vcjob/idle tasks.worker.replicas=3":                 "job idle: tasks[0].replicas 1 → 3",
		"cordon a,b":                                         "node a cordoned; node b cordoned",
		"--cordon=a --delete node/b":                         "node a cordoned; node b removed",
		"binpack.weight=9":                                   "binpack.weight 2 → 9",
		"config gang.enableJobReady=false":                   "gang.enableJobReady → false",
		"actions=enqueue,allocate,reclaim binpack=off":       "action reclaim on; plugin binpack off",
		"overcommit=on overcommit-factor=2":                  "plugin overcommit on",
		"allocate.predicateErrorCacheEnable=false":           "allocate.predicateErrorCacheEnable → false",
		"seed 2":              "seed 0 → 2",
		"behavior kube-batch": "behavior volcano-1.15 → kube-batch",
	} {
		b, err := branchOf(t, from, line)
		if err != nil {
			t.Errorf("%s: %v", line, err)
			continue
		}
		if brief, _ := new(rerun.Briefer).Between(t.Context(), b.Unchanged[0], b.Changed[0]); brief.Input() != want {
			t.Errorf("%s changes %q, want %q", line, brief.Input(), want)
		}
	}
}

func TestAChangeThatWouldDoNothingIsRefused(t *testing.T) {
	from := cappedGang(t)
	for line, want := range map[string]string{
		"queue/test":                           "say what to set on queue/test",
		"queue/tset weight=3":                  `did you mean "test"`,
		"queue/test weight=3 wieght=4":         "wieght=4: the patch changes nothing",
		"queue/test weight=1":                  "that is so already",
		"queue/test weight=":                   "give a value",
		"queue/test weight=heavy":              "weight=heavy: ",
		"queue/test weight.x=1":                `1 has no field "x"`,
		"queue/test weight=-1":                 "weight",
		"vcjob/idle tasks.chief.replicas=3":    `the list has no item "chief"`,
		"queue/test weight=3 binpack.weight=9": "put config before it",
		"weight=3":                             "a field of an object goes after its KIND/NAME",
		"binpack.wieght=9":                     "wieght",
		"binpack.weight=heavy":                 "must be a whole number",
		"binpack.weight=2":                     "that is so already",
		"gang.enableJobRedy=false":             "enableJobRedy",
		"overcommit-factor=2":                  "put overcommit=on before it",
		"actions=enqueue,alocate":              `did you mean "allocate"`,
		"preempt=on":                           "actions=LIST",
		"seed -1":                              "a seed is a whole number",
		"behavior volcano-0.1":                 "volcano-0.1",
		"drain":                                "drain needs a value",
		"explode":                              `"explode" is no change`,
	} {
		if _, err := branchOf(t, from, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestABranchPlaysOnAndSaysWhatItIs(t *testing.T) {
	b, err := branchOf(t, cappedGang(t), "queue/test capability.cpu=16")
	if err != nil {
		t.Fatal(err)
	}
	if job := jobIn(b.WhatIf, "default/wide"); job.Effect != rerun.Starts || b.Departure != nil {
		t.Errorf("wide %s, and the record departs at %v", job.Effect, b.Departure)
	}
	last := b.Changed[len(b.Changed)-1]
	if err := scheduler.Verify(last); err != nil || last.Summary().Binds > 0 || len(b.Unchanged[0].Origin.WhatIf.Changes) > 0 {
		t.Errorf("the last of %d sessions: %+v, %v", len(b.Changed), last.Summary(), err)
	}
	last.ID = 3
	if b, err = branchOf(t, last, "cordon a"); err != nil {
		t.Fatal(err)
	}
	want := []string{"set capability.cpu=16 on Queue test", "play on to session 3", "cordon a"}
	if got := b.Changed[0].Origin.WhatIf; got.Session != 7 || !slices.Equal(got.Changes, want) {
		t.Errorf("a branch of a branch is %+v", got)
	}
}

// Volcano picks among equal nodes at random, so a capture of it may differ from every re-run.
func TestWhereTheRecordDepartsTheChangeIsNotBlamed(t *testing.T) {
	from := sessionOn(t, packing(2, ""), node("a", ""), node("b", ""), queue("weight: 1"), gang("one", "phase: Inqueue", 1))
	for i := range from.Events {
		if e := &from.Events[i]; e.Node == "a" {
			e.Node = "b"
		}
	}
	b, err := branchOf(t, from, "queue/test weight=3")
	if err != nil {
		t.Fatal(err)
	}
	if c := b.Departure; len(b.Jobs) > 0 || c == nil || !strings.HasPrefix(c.Before.Text, "choose b") || !strings.HasPrefix(c.After.Text, "choose a") {
		t.Errorf("%d jobs differ, and the record departs at %+v", len(b.Jobs), c)
	}
}

func TestNullRemovesAnItemOfAList(t *testing.T) {
	from := sessionOn(t, packing(2, ""), node("a", "taints: [{key: x, effect: NoSchedule}, {key: z, effect: NoSchedule}]"))
	b, err := branchOf(t, from, "node/a taints[0]=null")
	if err != nil {
		t.Fatal(err)
	}
	if taints := b.Changed[0].Input.Cluster.Nodes().Get("", "a").Spec.Taints; len(taints) != 1 || taints[0].Key != "z" {
		t.Errorf("the taints are %v", taints)
	}
}

func TestTheWordsOfABranchHoldNoCredential(t *testing.T) {
	from := cappedGang(t)
	typed, err := branchOf(t, from, "extender=on extender.urlPrefix=http://me:hunter2@extender.invalid binpack.weight=9")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := typed.Changed[0].Origin.WhatIf.Changes, []string{"set extender=on", "set extender.urlPrefix", "set binpack.weight=9"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	base, _ := scheduler.Prepare(from.Input)
	scenario := rerun.Scenario{Config: strings.Replace(packing(9, ""), "{name: gang}", "{name: gang, arguments: {token: hunter2}}", 1)}
	edited, err := scenario.Branch(t.Context(), from, base)
	if err != nil {
		t.Fatal(err)
	}
	if words := edited.Changes[0]; strings.Contains(words, "hunter2") || !strings.Contains(words, "binpack.weight 2 → 9") {
		t.Errorf("an edit is called %q", words)
	}
}

func TestRunsMayPartAfterTheUnchangedOneHasSettled(t *testing.T) {
	on := func(name string) *trace.Session {
		return sessionOn(t, packing(2, ""), node(name, ""), queue("weight: 1"), gang("one", "phase: Inqueue", 1))
	}
	b := &rerun.Branch{Unchanged: []*trace.Session{on("a")}, Changed: []*trace.Session{on("a"), on("a"), on("b")}}
	if id, err := b.Parting(t.Context()); id != 3 || err != nil {
		t.Errorf("they part in session %d, %v", id, err)
	}
}

// A capture holds no Volcano Jobs, so no controller is simulated to make their pods.
func TestTheEndIsUnknownIfPodsAreYetToBeMadeByWhatWasNotRead(t *testing.T) {
	owned := `{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: late-1,
  ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: late, uid: "1", controller: true}]}, spec: {queue: test, minMember: 1}}`
	for group, want := range map[string]string{
		owned:               "the pods of default/late are yet to be made, and what makes them was not read",
		gang("late", "", 1): "",
	} {
		from := sessionOn(t, packing(2, ""), node("a", ""), queue("weight: 1"), group)
		from.Origin.Kind, from.Origin.Unread = cluster.FromProcess, []cluster.Kind{cluster.KindFor("batch.volcano.sh/v1alpha1", "Job")}
		if b, err := branchOf(t, from, "cordon a"); err != nil {
			t.Error(err)
		} else if b.Doubt != want {
			t.Errorf("the doubt is %q, want %q", b.Doubt, want)
		}
	}
}

func TestAJobThatACaptureDidNotFollowIsNotSaidToWait(t *testing.T) {
	whole := sessionOn(t, packing(2, ""), node("a", ""), node("b", ""), queue("weight: 1"), gang("one", "phase: Inqueue", 1), gang("two", "phase: Inqueue", 1))
	narrowed := *whole
	narrowed.Events = append(slices.DeleteFunc(slices.Clone(whole.Events), func(e trace.Event) bool { return e.Job == "default/two" }),
		trace.Event{Kind: trace.KindWarning, Detail: &trace.Warning{Code: trace.CodeUnreadable, Subject: trace.UnseenOtherJobs}})
	d, err := rerun.CompareSessions(t.Context(), whole, &narrowed)
	if err != nil {
		t.Fatal(err)
	}
	if !d.Partial || len(d.Jobs) != 1 || d.Jobs[0].Job != "default/two" || d.Jobs[0].Effect != rerun.Unknown {
		t.Errorf("partial %t, jobs %+v", d.Partial, d.Jobs)
	}
}

func TestOnlyTheSchedulersOwnStatusIsCalledSo(t *testing.T) {
	with := func(condition string) *trace.Session {
		return sessionOn(t, packing(2, ""), node("a", ""), `{apiVersion: v1, kind: Pod, metadata: {name: web},
  spec: {nodeName: a, containers: [{name: c, image: i}]}, status: {phase: Running, conditions: [`+condition+`]}}`)
	}
	for condition, want := range map[string]string{
		`{type: PodScheduled, status: "True"}`: "only the status that the scheduler wrote",
		`{type: Ready, status: "False"}`:       "only details of status or metadata",
	} {
		if brief, _ := new(rerun.Briefer).Between(t.Context(), with(""), with(condition)); brief.Input() != want {
			t.Errorf("%s is %q, want %q", condition, brief.Input(), want)
		}
	}
}
