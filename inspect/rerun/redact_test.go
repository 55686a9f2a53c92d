package rerun

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func snapshotText(t *testing.T, in cluster.Input, origin cluster.Origin) string {
	t.Helper()
	var file strings.Builder
	noError(t, cluster.WriteSnapshot(&file, in, origin))
	return file.String()
}

func TestEveryFixtureKeepsItsDecisions(t *testing.T) {
	paths := []string{fixtures.Dump}
	for _, c := range fixtures.Cases() {
		paths = append(paths, c.Path)
	}
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			in, origin, err := cluster.ReadFS(fixtures.FS, path)
			noError(t, err)
			if _, refusal := scheduler.ParseConfig(in.Setup); refusal != nil {
				in.Setup.Config = profile.Default().BuiltinConfig // As a source has it.
			}
			before := snapshotText(t, in, origin)
			result, err := Redact(in, origin)
			noError(t, err)
			if snapshotText(t, in, origin) != before {
				t.Error("the original was changed")
			}
			// What counts is the file, not the objects that it was written from.
			file := snapshotText(t, result.Input, result.Origin)
			result.Input, _, err = cluster.Parse("redacted", []byte(file))
			noError(t, err)
			noError(t, sameDecisions(in, result))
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
	noError(t, err)
	origin.WarningTexts, origin.Namespace, origin.Version = []string{"acme"}, "acme", "v1.15.1-acme"
	origin.Context, origin.Doubts = "acme", []cluster.Doubt{{Code: cluster.DoubtSetting, Subject: "--acme"}}
	origin.SchedulerDown = "Deployment acme/acme is scaled to 0"
	in.Setup.SchedulerNames, in.Setup.DefaultQueue = []string{"volcano", "acme"}, "acme"
	result, err := Redact(simulation.Reconcile(in), origin)
	noError(t, err)
	file := snapshotText(t, result.Input, result.Origin)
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
	noError(t, err)
	if binds := s.Run(scheduler.Options{}).Binds; len(binds) != 1 || binds[0].Node != "node-2" {
		t.Errorf("binds = %v, want the one pod on the node that its rules allow", binds)
	}
}

func TestRedactedEventsStillTellTheRule(t *testing.T) {
	const job = `---
{apiVersion: batch/v1, kind: Job, metadata: {name: j, namespace: lab}, spec: {template: {spec: {priorityClassName: acme,
  containers: [{name: main, resources: {limits: {cpu: 5}}}]}}}}
---
`
	for message, want := range map[string]admission.PodRule{
		`pods "j-0" is forbidden: no PriorityClass with name acme was found`:                            admission.ClassMissing,
		`pods "j-0" is forbidden: pod rejected: RuntimeClass "acme" not found`:                          admission.ClassMissing,
		`pods "j-0" is forbidden: no PriorityClass with name acme-gold was found`:                       admission.ClassMissing,
		`pods "j-0" is forbidden: pod rejected: RuntimeClass "acme-vm" not found`:                       admission.ClassMissing,
		`pods "j-0" is forbidden: maximum cpu usage per Container is 3, but limit is 5`:                 admission.AboveMaximum,
		`pods "j-0" is forbidden: minimum memory usage per Pod is 1Gi.  No request is specified`:        admission.BelowMinimum,
		`pods "j-0" is forbidden: failed quota: acme: must specify limits.cpu for: main; cpu for: main`: admission.Unstated,
	} {
		in, origin, err := cluster.Parse("test", fmt.Appendf(nil, job+`{apiVersion: v1, kind: Event, metadata: {name: e, namespace: lab},
  type: Warning, reason: FailedCreate, message: %q, involvedObject: {apiVersion: batch/v1, kind: Job, name: j}}`, message))
		noError(t, err)
		result, err := Redact(in, origin)
		noError(t, err)
		redacted := result.Input.Cluster.Events().At(0).Message
		if got := admission.Reported("lab", redacted); got.Rule != want || strings.Contains(redacted, "acme") {
			t.Errorf("%q became %q, which is read as %+v", message, redacted, got)
		}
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
	noError(t, err)
	in = simulation.Reconcile(in)
	result, err := Redact(in, origin)
	noError(t, err)
	result.Input.Cluster = result.Input.Cluster.Apply(cluster.Delta{Remove: []cluster.Key{{Kind: cluster.KindNode, Name: "node-1"}}})
	err = sameDecisions(in, result)
	if want := "Pod default/p goes to a, but once redacted it goes to b"; !errors.Is(err, ErrDecisionsDiffer) || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("error = %v, want %q", err, want)
	}
}

func TestScriptsAreLeftOutOrRefused(t *testing.T) {
	in, origin, err := cluster.Parse("test", []byte(
		`{apiVersion: arbiter.k8s.com.cn/v1alpha1, kind: Score, metadata: {name: s}, spec: {weight: 1, logic: "acme"}}`))
	noError(t, err)
	result, err := Redact(in, origin)
	if noError(t, err); result.Input.Cluster.Scores().Len() > 0 {
		t.Error("a script that no plugin runs is kept")
	}
	in.Setup.Config = "{actions: allocate, tiers: [{plugins: [{name: arbiter}]}]}"
	if _, err := Redact(in, origin); !errors.Is(err, ErrScripts) {
		t.Errorf("error = %v, want %v", err, ErrScripts)
	}
}
