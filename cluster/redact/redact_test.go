package redact

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func written(t *testing.T, in cluster.Input, origin cluster.Origin) string {
	t.Helper()
	var file strings.Builder
	must(t, cluster.WriteSnapshot(&file, in, origin))
	return file.String()
}

func TestAliasesKeepOrderAndStayApart(t *testing.T) {
	word := rapid.OneOf(rapid.StringMatching(`[a-z0-9]{1,4}`), rapid.SampledFrom(reservedWords), rapid.StringMatching(`[0-9]{1,3}`))
	name := rapid.Map(rapid.SliceOfN(word, 1, 3), func(words []string) string { return strings.Join(words, "-") })
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfDistinct(name, rapid.ID).Draw(t, "names")
		slices.Sort(names)
		a := newAliases()
		a.keep(rapid.SliceOf(rapid.StringMatching(`[0-9]{1,3}`)).Draw(t, "indexes")...)
		for _, name := range names {
			a.of(name)
		}
		a.settle()
		for i := 1; i < len(names); i++ {
			if before, after := a.of(names[i-1]), a.of(names[i]); before >= after {
				t.Fatalf("%s and %s became %s and %s", names[i-1], names[i], before, after)
			}
		}
	})
}

func TestEveryFixtureKeepsItsDecisions(t *testing.T) {
	paths := []string{fixtures.Dump}
	for _, c := range fixtures.Cases() {
		paths = append(paths, c.Path)
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			in, origin, err := cluster.ReadFS(fixtures.FS, path)
			must(t, err)
			before := written(t, in, origin)
			result, err := Input(in, origin)
			must(t, err)
			if written(t, in, origin) != before {
				t.Error("the original was changed")
			}
			// What counts is the file, not the objects that it was written from.
			file := written(t, result.Input, result.Origin)
			result.Input, _, err = cluster.Parse("redacted", []byte(file))
			must(t, err)
			must(t, sameDecisions(in, result))
			for _, name := range result.Names {
				if old := name.Original.Name; strings.Contains(old, "-") && name.Redacted.Name != old && strings.Contains(file, `"`+old+`"`) {
					t.Errorf("%s is still there", name.Original)
				}
			}
		})
	}
}

func TestNothingPrivateIsLeft(t *testing.T) {
	in, origin, err := cluster.Read("testdata/acme.yaml")
	must(t, err)
	origin.Warnings.Texts, origin.Namespace, origin.Version = []string{"acme"}, "acme", "v1.15.1-acme"
	origin.Context, origin.Doubts = "acme", []cluster.Doubt{{Code: cluster.DoubtSetting, Subject: "--acme"}}
	origin.SchedulerDown = "Deployment acme/acme is scaled to 0"
	in.Setup.SchedulerNames, in.Setup.DefaultQueue = []string{"volcano", "acme"}, "acme"
	result, err := Input(simulation.Reconcile(in), origin)
	must(t, err)
	file := written(t, result.Input, result.Origin)
	for _, leak := range regexp.MustCompile(`(?i).{0,50}(acme|172.31|424242).{0,20}`).FindAllString(file, -1) {
		t.Errorf("left: %s", leak)
	}
	for _, kept := range []string{
		`"kube-system"`, `"system-node-critical"`, `"nvidia.com/gpu":"4"`, `"kubernetes.io/hostname":"node-2"`, `"volcano.sh/preemptable":"false"`,
		`"schedulerName":"volcano"`, `-10"`, `"version":"v1.15.1"`, `exceeded quota`, `name: binpack`,
		`name: extender`, `"code":"Setting"`, `requests.cpu=2`,
	} {
		if !strings.Contains(file, kept) {
			t.Errorf("%s is gone", kept)
		}
	}
	s, err := scheduler.Prepare(result.Input)
	must(t, err)
	if binds := s.Run(scheduler.Options{}).Binds; len(binds) != 1 || binds[0].Node != "node-2" {
		t.Errorf("binds = %v, want the one pod on the node that its rules allow", binds)
	}
}

func TestRefusedIfDecisionsDiffer(t *testing.T) {
	in, origin, err := cluster.Parse("test", []byte(`
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 1}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 1}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: volcano, containers: [{name: c, resources: {requests: {cpu: 1}}}]}}
`))
	must(t, err)
	in = simulation.Reconcile(in)
	result, err := Input(in, origin)
	must(t, err)
	result.Input.Cluster = result.Input.Cluster.Apply(cluster.Delta{Remove: []cluster.Key{{Kind: cluster.KindNode, Name: "node-1"}}})
	err = sameDecisions(in, result)
	if want := "Pod default/p goes to a, but once redacted it goes to b"; !errors.Is(err, ErrDecisionsDiffer) || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("error = %v, want %q", err, want)
	}
}

func TestScriptsAreLeftOutOrRefused(t *testing.T) {
	in, origin, err := cluster.Parse("test", []byte(
		`{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: Score, metadata: {name: s}, spec: {weight: 1, logic: "acme"}}`))
	must(t, err)
	result, err := Input(in, origin)
	if must(t, err); result.Input.Cluster.Scores().Len() > 0 {
		t.Error("a script that no plugin runs is kept")
	}
	in.Setup.Config = "{actions: allocate, tiers: [{plugins: [{name: arbiter}]}]}"
	if _, err := Input(in, origin); !errors.Is(err, ErrScripts) {
		t.Errorf("error = %v, want %v", err, ErrScripts)
	}
}

func TestKnownReasonsStay(t *testing.T) {
	r := newRedactor(cluster.Input{})
	r.names.settle()
	for reason := range strings.FieldsSeq(`FailedCreate FailedToCreatePod FailedScheduling Unschedulable Schedulable Scheduled
		PodGroupPending PodGroupError PluginError PVCError NotEnoughResources NotEnoughTasks SchedulerError SchedulingGated
		PreemptionByScheduler DisruptionTarget PodScheduled PodResizePending Infeasible Deferred Initialized ContainersReady
		ContainerCreating PodInitializing ErrImagePull ImagePullBackOff CrashLoopBackOff CreateContainerConfigError OOMKilled
		OutOfcpu UnexpectedAdmissionError TopologyAffinityError Evict Evicted Warning Normal Complete Failed FailureTarget
		Suspended SuccessCriteriaMet Progressing ReplicaFailure BackoffLimitExceeded DeadlineExceeded ProvisioningFailed`) {
		if got := r.reason(reason); got != reason {
			t.Errorf("%s became %q", reason, got)
		}
	}
}
