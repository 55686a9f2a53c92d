package source

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// The parts of a dump in which lab/fits can run. RV marks an object as stored.
const (
	dumpedCluster = `
{apiVersion: v1, kind: Node, metadata: {name: n1, RV}, status: {allocatable: {cpu: "4", pods: "110"}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default, RV}, spec: {weight: 1}, status: {state: Open}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: fits, namespace: lab, RV},
 spec: {queue: default, minMember: 1}, status: {phase: Pending}}
---
{apiVersion: v1, kind: Pod, metadata: {name: fits-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: fits}, RV},
 spec: {schedulerName: volcano, containers: [{name: c, resources: {requests: {cpu: "1"}}}]}, status: {phase: Pending}}`
	systemPod = `{apiVersion: v1, kind: Pod, metadata: {name: dns, namespace: kube-system, RV},
 spec: {nodeName: n1, containers: [{name: c}]}, status: {phase: Running}}`
	dumpedScheduler = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: s, namespace: volcano-system, RV},
 spec: {replicas: 1, template: {spec: {volumes: [{name: v, configMap: {name: volcano-scheduler-configmap}}], containers: [{name: c,
  image: "vc-scheduler:v1.15.1", args: [--scheduler-conf=/c/volcano-scheduler.conf], volumeMounts: [{name: v, mountPath: /c}]}]}}},
 status: {replicas: 1, readyReplicas: 1}}`
	plainConfig  = "actions: enqueue, allocate\ntiers: [{plugins: [{name: gang}, {name: predicates}]}]\n"
	dumpedConfig = `{apiVersion: v1, kind: ConfigMap, metadata: {name: volcano-scheduler-configmap, namespace: volcano-system, RV},
 data: {volcano-scheduler.conf: "actions: enqueue, allocate\ntiers: [{plugins: [{name: gang}, {name: predicates}]}]\n"}}`
)

func dumpOf(parts ...string) string {
	return "---\n" + strings.ReplaceAll(strings.Join(parts, "\n---\n"), "RV", `resourceVersion: "1"`) + "\n"
}

func byHand(parts ...string) string {
	return strings.ReplaceAll(dumpOf(parts...), `, resourceVersion: "1"`, "")
}

// wholeDump returns the dump with pairs of old and new text replaced.
func wholeDump(replacements ...string) string {
	return strings.NewReplacer(replacements...).Replace(dumpOf(dumpedCluster, systemPod, dumpedScheduler, dumpedConfig))
}

func inspectorOf(t *testing.T, src *Source) *inspect.Inspector {
	t.Helper()
	in, err := src.Inspector()
	must(t, err)
	return in
}

func codesOf(doubts []cluster.Doubt) string {
	var codes []string
	for _, d := range doubts {
		codes = append(codes, strings.TrimSpace(string(d.Code)+" "+d.Kind.Name()))
	}
	return strings.Join(codes, ", ")
}

// wantAnswer expects lab/fits and its pod to be Schedulable, or else Unknown
// under the given doubts.
func wantAnswer(t *testing.T, src *Source, doubts string) {
	t.Helper()
	in := inspectorOf(t, src)
	job, err := in.ExplainJob("lab", "fits")
	must(t, err)
	pod, err := in.ExplainPod("lab", "fits-0")
	must(t, err)
	state := inspect.Unknown
	if doubts == "" {
		state = inspect.Schedulable
	}
	for _, a := range []*inspect.JobAnswer{job, &pod.JobAnswer} {
		if a.State != state || codesOf(a.Doubts) != doubts || (a.Doubt == "") != (doubts == "") {
			t.Errorf("%s under %q (%s); want %s under %q", a.State, codesOf(a.Doubts), a.Verdict, state, doubts)
		}
	}
}

func snapshotOf(t *testing.T, src *Source) string {
	t.Helper()
	var saved bytes.Buffer
	must(t, cluster.WriteSnapshot(&saved, src.Input(), src.Origin()))
	return saved.String()
}

func TestDoubtsOfFiles(t *testing.T) {
	const (
		usage   = "{name: predicates}, {name: usage}]}]"
		plugins = "{name: predicates}]}]"
		metrics = `{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: {name: n1}, usage: {cpu: "1"}}`
		refusal = `Error from server (Forbidden): %s is forbidden: User "ci" cannot list resource` + "\n"
	)
	conf := Overrides{Config: plainConfig, ConfigFile: "plain.conf"}
	noConfig := dumpOf(dumpedCluster, systemPod, dumpedScheduler)
	withFlag := func(flag string) string { return wholeDump("args: [", "args: ["+flag+", ") }
	for name, test := range map[string]struct {
		files, doubts string
		overrides     Overrides
	}{
		"a whole dump":                {files: wholeDump()},
		"without its scheduler":       {files: dumpOf(dumpedCluster, systemPod, dumpedConfig)},
		"manifests":                   {files: byHand(dumpedCluster)},
		"manifests of the latest":     {files: byHand(dumpedCluster, strings.Replace(dumpedScheduler, "v1.15.1", "latest", 1))},
		"no configuration":            {files: noConfig, doubts: "Configuration"},
		"nor a scheduler":             {files: dumpOf(dumpedCluster, systemPod), doubts: "Configuration"},
		"a configuration given":       {files: noConfig, overrides: conf},
		"another ConfigMap":           {files: wholeDump("configMap: {name: volcano-", "configMap: {name: team-"), doubts: "Configuration"},
		"another key":                 {files: wholeDump("/c/volcano-", "/c/team-"), doubts: "Configuration"},
		"that key":                    {files: wholeDump("volcano-scheduler.conf", "team.conf")},
		"a provider's key":            {files: dumpOf(dumpedCluster, systemPod, strings.Replace(dumpedConfig, "{volcano-scheduler.conf", "{default.conf", 1))},
		"no ConfigMap is mounted":     {files: wholeDump("mountPath: /c", "mountPath: /other"), doubts: "Configuration"},
		"a subPath":                   {files: wholeDump("mountPath: /c", "mountPath: /c/volcano-scheduler.conf, subPath: volcano-scheduler.conf"), doubts: "StaleConfiguration"},
		"another release":             {files: wholeDump("v1.15.1", "v1.12.4"), doubts: "Release"},
		"an unknown release":          {files: wholeDump("v1.15.1", "latest"), doubts: "Release"},
		"a behaviour given":           {files: wholeDump("v1.15.1", "v1.12.4"), overrides: Overrides{Behavior: cluster.Volcano115}},
		"a configuration is no proof": {files: wholeDump("v1.15.1", "v1.12.4"), overrides: conf, doubts: "Release"},
		"our scheduler":               {files: wholeDump("vc-scheduler:v1.15.1", "vcdebug-scheduler:v0.1.0")},
		"custom plugins":              {files: withFlag("--plugins-dir=/p"), doubts: "Setting"},
		"storage, without claims":     {files: withFlag("--csi-storage")},
		"one namespace":               {files: dumpOf(dumpedCluster, dumpedConfig), doubts: "OneNamespace Pod"},
		"and a manifest in another":   {files: dumpOf(dumpedCluster, dumpedConfig) + byHand(systemPod), doubts: "OneNamespace Pod"},
		"and a workload in another": {
			files: dumpOf(dumpedCluster, dumpedConfig) + byHand(`{apiVersion: batch/v1, kind: Job, metadata: {name: j, namespace: other},
 spec: {template: {spec: {schedulerName: volcano, containers: [{name: c}]}}}}`), doubts: "OneNamespace Pod",
		},
		"real nodes without pods": {
			files: dumpOf(strings.SplitN(dumpedCluster, "---", 2)[0], dumpedConfig) + byHand(strings.SplitN(dumpedCluster, "---", 2)[1]), doubts: "Unread Pod",
		},
		"a page of pods":      {files: wholeDump() + dumpOf("{apiVersion: v1, kind: PodList, metadata: {continue: x}, items: []}"), doubts: "Paged Pod"},
		"a page of anything":  {files: wholeDump() + dumpOf("{apiVersion: v1, kind: List, metadata: {continue: x}, items: []}"), doubts: "Paged"},
		"a page of events":    {files: wholeDump() + dumpOf("{apiVersion: v1, kind: EventList, metadata: {continue: x}, items: []}")},
		"pods refused":        {files: wholeDump() + fmt.Sprintf(refusal, "pods"), doubts: "Unread Pod"},
		"claims refused":      {files: wholeDump() + fmt.Sprintf(refusal, "persistentvolumeclaims")},
		"quotas in use":       {files: wholeDump("{name: gang}", "{name: resourcequota}"), doubts: "Unread ResourceQuota"},
		"no quotas":           {files: wholeDump("{name: gang}", "{name: resourcequota}") + dumpOf("{apiVersion: v1, kind: ResourceQuotaList, items: []}")},
		"no metrics":          {files: wholeDump(plugins, usage+`\nmetrics: {type: prometheus}`), doubts: "Unread NodeMetrics"},
		"metrics":             {files: wholeDump(plugins, usage+`\nmetrics: {type: prometheus}`) + dumpOf(metrics)},
		"nothing is measured": {files: wholeDump(plugins, usage)},
	} {
		t.Run(name, func(t *testing.T) {
			src := open(t, piped(test.files).with(test.overrides))
			for range 3 {
				wantAnswer(t, src, test.doubts)
				src = open(t, piped(snapshotOf(t, src)))
			}
		})
	}
}

func TestFilesBesideASnapshotSettleDoubts(t *testing.T) {
	saved := snapshotOf(t, open(t, piped(dumpOf(dumpedCluster, dumpedScheduler))))
	for more, doubts := range map[string]string{
		dumpOf(systemPod):               "Configuration",
		dumpOf(dumpedConfig):            "OneNamespace Pod",
		dumpOf(systemPod, dumpedConfig): "",
		dumpOf(systemPod, strings.Replace(dumpedConfig, "name: volcano-", "name: team-", 1)): "Configuration",
	} {
		wantAnswer(t, open(t, piped(saved, fileWith(t, more))), doubts)
	}
}

func TestASchedulerBesideASnapshot(t *testing.T) {
	conf := Overrides{Config: plainConfig, ConfigFile: "plain.conf"}
	dump, other := dumpOf(dumpedCluster, systemPod, dumpedConfig), strings.Replace(dumpedScheduler, "{name: volcano-", "{name: team-", 1)
	saved, given := snapshotOf(t, open(t, piped(dump))), snapshotOf(t, open(t, piped(dump).with(conf)))
	wantAnswer(t, open(t, piped(saved, fileWith(t, dumpOf(dumpedScheduler)))), "")
	wantAnswer(t, open(t, piped(saved, fileWith(t, dumpOf(other)))), "Configuration")
	wantAnswer(t, open(t, piped(given, fileWith(t, dumpOf(other)))), "")
}

func TestSnapshotsWithoutTheFieldDoubts(t *testing.T) {
	const header = `{"apiVersion":"vcdebug/v1","kind":"Snapshot","origin":{%s},"input":{"setup":{"config":%q},"now":"2026-01-05T12:00:00Z"},"items"`
	_, items, _ := strings.Cut(snapshotOf(t, open(t, piped(dumpOf(dumpedCluster)))), `"items"`)
	wantAnswer(t, open(t, piped(fmt.Sprintf(header, `"kind":"files"`, plainConfig)+items)), "OneNamespace Pod")
	wantAnswer(t, open(t, piped(fmt.Sprintf(header, `"kind":"cluster"`, plainConfig)+items)), "")

	_, items, _ = strings.Cut(snapshotOf(t, open(t, piped(wholeDump()))), `"items"`)
	for origin, doubts := range map[string]string{
		`"kind":"cluster","version":"v1.15.0"`:                  "",
		`"kind":"cluster","version":"v1.9.0"`:                   "Release",
		`"kind":"cluster","version":"vcdebug-scheduler v0.1.0"`: "",
		`"kind":"scheduler","version":"v0.1.0"`:                 "",
		`"kind":"cluster","namespace":"lab"`:                    "Unread Pod",
		`"kind":"cluster","unread":["PersistentVolume"]`:        "",
		`"kind":"cluster","warnings":["The scheduler runs with --plugins-dir=/p, which the re-run does not model."]`: "Setting",
		`"kind":"files","warnings":["a.yaml:1: this is one page of a longer list, so objects are missing"]`:          "Paged",
		`"kind":"cluster","warnings":["You may not read the scheduler's Deployment, so its version is unknown."]`:    "Release",
		`"kind":"cluster","doubts":[{"code":"FromALaterRelease"}]`:                                                   "FromALaterRelease",
	} {
		wantAnswer(t, open(t, piped(fmt.Sprintf(header, origin, plainConfig)+items)), doubts)
	}
}

func TestAPodIsPlacedUnderDoubtWhileItsJobIsPending(t *testing.T) {
	const large = `{apiVersion: v1, kind: Pod, metadata: {name: fits-1, namespace: lab, annotations: {scheduling.k8s.io/group-name: fits}, RV},
 spec: {schedulerName: volcano, containers: [{name: c, resources: {requests: {cpu: "9"}}}]}, status: {phase: Pending}}`
	for release, want := range map[string]inspect.State{"v1.15.1": inspect.Schedulable, "v1.6.0": inspect.Unknown} {
		in := inspectorOf(t, open(t, piped(wholeDump("v1.15.1", release)+dumpOf(large))))
		pod, err := in.ExplainPod("lab", "fits-0")
		must(t, err)
		job, err := in.ExplainJob("lab", "fits")
		must(t, err)
		if pod.State != want || job.State != inspect.Pending || (job.Doubt == "") != (want == inspect.Schedulable) {
			t.Errorf("%s: the pod is %s, and the job %s with the doubt %q", release, pod.State, job.State, job.Doubt)
		}
	}
}

func TestADumpWithoutClaimsGoesByWhatTheSchedulerSaid(t *testing.T) {
	for reported, want := range map[string]inspect.State{"data": inspect.Pending, "other": inspect.Unknown} {
		dump := wholeDump("spec: {schedulerName: volcano,", "spec: {schedulerName: volcano, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}],",
			"}}}]}, status: {phase: Pending}}", `}}}]}, status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable,
   message: 'persistentvolumeclaim "`+reported+`" not found'}]}}`)
		a, err := inspectorOf(t, open(t, piped(dump))).ExplainJob("lab", "fits")
		must(t, err)
		if a.State != want || want == inspect.Pending && a.Root().Code != inspect.Volume {
			t.Errorf("with %s reported missing: %s, %s", reported, a.State, a.Verdict)
		}
	}
}

func TestADumpShowsThatTheSchedulerIsDown(t *testing.T) {
	for _, files := range []string{wholeDump("spec: {replicas: 1", "spec: {replicas: 0"), wholeDump("readyReplicas: 1", "readyReplicas: 0")} {
		job, err := inspectorOf(t, open(t, piped(files))).ExplainJob("lab", "fits")
		if must(t, err); job.Root() == nil || job.Root().Code != inspect.SchedulerNotRunning {
			t.Errorf("%s: %s", job.State, job.Verdict)
		}
	}
}

func TestAGangWithoutPodsOrATemplate(t *testing.T) {
	const files = `
{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 4}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b}, status: {allocatable: {cpu: 4}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {%s}}`
	for spec, want := range map[string]inspect.State{
		"minMember: 1, minResources: {cpu: 4}":          inspect.Schedulable,
		"minMember: 1, minResources: {cpu: 6}":          inspect.Unknown,
		"minMember: 2, minResources: {cpu: 8}":          inspect.Schedulable,
		"minMember: 3, minResources: {cpu: 7500m}":      inspect.Unknown,
		"minMember: 2000000000, minResources: {cpu: 1}": inspect.Unknown,
	} {
		in := inspectorOf(t, open(t, piped("---"+fmt.Sprintf(files, spec))))
		if listed := in.Diagnose(in.Waiting()...); len(listed) != 1 || listed[0].State != want {
			t.Errorf("%s: got %+v, want %s", spec, listed, want)
		}
	}
}

func TestJobsThatAListMayLack(t *testing.T) {
	const noJobs = "{apiVersion: batch.volcano.sh/v1alpha1, kind: JobList, items: []}"
	for _, test := range []struct{ files, namespace, want string }{
		{wholeDump() + dumpOf(noJobs), "", ""},
		{byHand(dumpedCluster), "", ""},
		{wholeDump(), "", "Unread Job"},
		{dumpOf(dumpedCluster, noJobs), "lab", ""},
		{dumpOf(dumpedCluster, noJobs), "", "OneNamespace Pod"},
		{dumpOf(dumpedCluster, noJobs), "other", "OneNamespace Pod"},
		{wholeDump() + dumpOf(noJobs, "{apiVersion: v1, kind: PodList, metadata: {continue: x}, items: []}"), "lab", "Paged Pod"},
	} {
		if got := codesOf(inspectorOf(t, open(t, piped(test.files))).Unlisted(test.namespace)); got != test.want {
			t.Errorf("in %q: got %q, want %q of\n%s", test.namespace, got, test.want, test.files)
		}
	}
}

// The first release's role may not list JobFlows, which nearly every cluster serves.
func TestForbiddenJobFlowsCountWhereAJobShowsOne(t *testing.T) {
	const step = `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: etl-load, namespace: lab, RV,
 ownerReferences: [{apiVersion: flow.volcano.sh/v1alpha1, kind: OWNER, name: etl, uid: u}]}}`
	for _, test := range []struct{ forbidden, owner, namespace, want string }{
		{"jobflows.flow.volcano.sh", "Other", "", ""},
		{"cronjobs.batch.volcano.sh", "JobFlow", "", ""},
		{"jobflows.flow.volcano.sh", "JobFlow", "", "Unread JobFlow"},
		{"jobflows.flow.volcano.sh", "JobFlow", "lab", "Unread JobFlow"},
		{"jobflows.flow.volcano.sh", "JobFlow", "other", ""},
		{"rayjobs.ray.io", "Other", "", "Unread RayJob"},
	} {
		files := wholeDump() + dumpOf(strings.Replace(step, "OWNER", test.owner, 1), "Error from server (Forbidden): "+test.forbidden+" is forbidden: no")
		if got := codesOf(inspectorOf(t, open(t, piped(files))).Unlisted(test.namespace)); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestAnEmptyListShowsThatThereAreNoJobs(t *testing.T) {
	const refused = "---\nError from server (Forbidden): jobs.batch.volcano.sh is forbidden: no\n"
	none := fileWith(t, `{"apiVersion":"batch.volcano.sh/v1alpha1","items":[],"kind":"JobList","metadata":{"continue":""}}`)
	for _, dump := range []string{wholeDump(), wholeDump() + refused} {
		for _, files := range []string{dump, snapshotOf(t, open(t, piped(dump)))} {
			in := inspectorOf(t, open(t, piped(files)))
			why := strings.Join(in.Source().Explain(in.Unlisted("")), " ")
			if !strings.Contains(why, `"kubectl get --raw /apis/batch.volcano.sh/v1alpha1/jobs"`) {
				t.Errorf("the remedy is %q", why)
			}
			if left := inspectorOf(t, open(t, piped(files, none))).Unlisted(""); len(left) > 0 {
				t.Errorf("still in doubt: %s", codesOf(left))
			}
		}
	}
}

func TestAUserOfOneNamespaceIsNotToldToListTheCluster(t *testing.T) {
	source := inspectorOf(t, open(t, Spec{Files: []string{"../rerun/testdata/one-namespace.json.gz"}})).Source()
	unread := source.Explain(lists.Filter(source.Doubts, cluster.Doubt.AboutObjects))
	if len(unread) != 1 || !strings.Contains(unread[0], "nodes were not read") || !strings.HasSuffix(unread[0], "for a snapshot.") {
		t.Errorf("the notes are %q", unread)
	}
}

// record returns the folder of a trace with a session on each of the files.
func record(t *testing.T, kind cluster.OriginKind, now time.Time, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	writer, err := trace.NewWriter(dir, trace.WriterOptions{})
	must(t, err)
	for _, content := range files {
		session, err := open(t, piped(content).with(Overrides{Now: now})).Session()
		must(t, err)
		session.Origin = cluster.Origin{Kind: kind, Name: "s-0", Version: "v0.1.0"}
		must(t, writer.Append(session))
	}
	must(t, writer.Close())
	return dir
}

func TestAShadowsOpinion(t *testing.T) {
	created := time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC)
	files := wholeDump("namespace: lab,", `namespace: lab, creationTimestamp: "2026-01-05T12:00:00Z",`)
	wantAnswer(t, open(t, Spec{Trace: record(t, cluster.FromShadow, created.Add(time.Second), files)}), "")
	wantAnswer(t, open(t, Spec{Trace: record(t, cluster.FromScheduler, created.Add(time.Hour), files)}), "")

	late := inspectorOf(t, open(t, Spec{Trace: record(t, cluster.FromShadow, created.Add(time.Hour), files)}))
	if job, err := late.ExplainJob("lab", "fits"); err != nil || job.State != inspect.Unknown || !strings.Contains(job.Verdict, "waited for 1h") {
		t.Errorf("a job that Volcano has left waiting: %+v, %v", job, err)
	}

	beside := record(t, cluster.FromShadow, created, files+dumpOf(`{apiVersion: v1, kind: Pod, metadata: {name: s, namespace: volcano-system, RV},
 spec: {nodeName: n1, containers: [{name: c, image: "vc-scheduler:v1.9.0"}]}, status: {phase: Running}}`))
	wantAnswer(t, open(t, Spec{Trace: beside}), "Release")
	wantAnswer(t, open(t, Spec{Trace: beside}.with(Overrides{Seed: new(uint64(1))})), "Release")
}

func TestTheLastSessionBeforeDamageIsInDoubt(t *testing.T) {
	dir := record(t, cluster.FromScheduler, time.Now(), wholeDump(), wholeDump(`cpu: "4"`, `cpu: "5"`), wholeDump(`cpu: "4"`, `cpu: "6"`))
	segments, err := filepath.Glob(filepath.Join(dir, "*.vctrace"))
	must(t, err)
	content, err := os.ReadFile(segments[0])
	must(t, err)
	// Damage some block after the first session.
	for at := len(content) - 1; at > 0; at-- {
		damaged := slices.Clone(content)
		damaged[at] ^= 0xff
		must(t, os.WriteFile(segments[0], damaged, 0o600))
		src, err := Open(t.Context(), Spec{Trace: dir})
		if err != nil || src.ID == 3 || len(src.Origin().WarningTexts) == 0 {
			continue
		}
		wantAnswer(t, src, "OutOfDate")
		// The TUI reads the log.
		session, err := trace.Latest(historyOf(t, src))
		if must(t, err); !slices.Equal(session.Origin.WarningTexts, src.Origin().WarningTexts) {
			t.Errorf("the log's session has the warnings %q", session.Origin.WarningTexts)
		}
		return
	}
	t.Fatal("no damage put a session in doubt")
}

func TestASchedulerThatIsBehind(t *testing.T) {
	var feed remote.Feed
	dir := record(t, cluster.FromScheduler, time.Now(), wholeDump())
	server := httptest.NewServer(remote.Handler(os.DirFS(dir), &feed))
	defer server.Close()
	address := strings.Replace(server.URL, "://", "://user:password@", 1)
	for idle, doubts := range map[time.Duration]string{0: "", time.Hour: "OutOfDate"} {
		feed.Update(func(s *remote.Status) {
			s.Log, s.Active, s.Latest, s.LastSessionAt = "log", true, 1, time.Now().Add(-idle)
		})
		src := open(t, Spec{SchedulerURL: address})
		wantAnswer(t, src, doubts)
		if got := codesOf(inspectorOf(t, src).Unlisted("")); got != doubts {
			t.Errorf("the list is under %q, want %q", got, doubts)
		}
		// The TUI reads the history.
		if session, err := historyOf(t, src).Session(1); err != nil || slices.Contains(session.Origin.WarningCodes, cluster.WarnOutOfDate) != (idle > 0) {
			t.Errorf("after %s, the history's session is %+v, %v", idle, session, err)
		}
		if context := src.Origin().Context; context != "" {
			t.Errorf("a URL has the context %q", context)
		}
	}
}
