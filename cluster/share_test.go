package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/dop251/goja"
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

func TestShareableTrimsEveryMessage(t *testing.T) {
	message := regexp.MustCompile(`"[\w.]*\.Message"`)
	for _, info := range cluster.KnownKinds() {
		t.Run(info.Kind.Name(), func(t *testing.T) {
			whole := info.New()
			fill(reflect.ValueOf(whole).Elem(), "")
			held := cluster.Trim(whole)
			before := marshal(t, held)
			shared := marshal(t, cluster.Shareable(held))
			expect(t, "messages", message.FindAllString(shared, -1), nil)
			expect(t, "the argument", marshal(t, held), before)
			expect(t, "shared again", marshal(t, cluster.Shareable(cluster.Shareable(held))), shared)
		})
	}
}

func TestAnnotationsThatAreKept(t *testing.T) {
	pod := cluster.NewPod(apiPod(`
metadata:
  generation: 2
  annotations:
    kubernetes.io/config.mirror: 0a1b
    volcano.sh/task-spec: worker
    volcano.sh/new-weight: "2.5"
    volcano.sh/note: CANARY
    volume.kubernetes.io/key: CANARY
    example.com/pin: "1234"`))
	expect(t, "annotations", pod.Annotations, map[string]string{
		"kubernetes.io/config.mirror": "0a1b", "volcano.sh/task-spec": "worker", "volcano.sh/new-weight": "2.5",
	})
	expect(t, "generation", pod.Generation, 2)
}

func TestASnapshotOpensWithAllItsAnnotations(t *testing.T) {
	const pod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"NAME","namespace":"lab","annotations":{"volcano.sh/hint":"CANARY"}},` +
		`"spec":{"containers":[{"name":"c"}]}}`
	var pods []string
	for i := range 50 {
		pods = append(pods, strings.Replace(pod, "NAME", fmt.Sprint("p", i), 1))
	}
	path := filepath.Join(t.TempDir(), "snapshot.json")
	content := `{"apiVersion":"vcdebug/v1","kind":"Snapshot","origin":{"kind":"cluster"},"items":[` + strings.Join(pods, ",\n") + "]}"
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	in, _, err := cluster.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "pods", in.Cluster.Pods().Len(), len(pods))
	for pod := range in.Cluster.Pods().All() {
		expect(t, "as read", pod.Annotations, map[string]string{"volcano.sh/hint": "CANARY"})
		expect(t, "as shared", cluster.Shareable(pod).GetAnnotations(), nil)
	}
}

// Messages in the forms that Kubernetes, Volcano and operators write.
var harmlessMessages = []string{
	`0/20 nodes are unavailable: 1 node(s) had untolerated taint(s), 17 Insufficient nvidia.com/mig-1g.10gb.`,
	`1/2 tasks in gang unschedulable: pod group is not ready, 2 Pending; Pending: 2 Unschedulable. Origin reason is ` +
		`api-6-sqp6k: 0/20 nodes are unavailable: 8 node(s) didn't match Pod's node affinity/selector.`,
	`Pod speech/asr-0 can possibly be assigned to a100-4, once minAvailable is satisfied`,
	`20 plugin VolumeZone pre-predicates failed persistentvolumeclaim "clicks-2026" not found.`,
	`Error creating pods: [failed to create pod w-4, err: pods "w-4" is forbidden: exceeded quota: cores, requested: ` +
		`requests.cpu=500m,requests.nvidia.com/gpu=2, used: requests.cpu=4, limited: requests.cpu=4]`,
	`pods "a" is forbidden: failed quota: compute: must specify requests.cpu for: main,log; requests.memory for: main`,
	`pods "a" is forbidden: no PriorityClass with name urgent was found`,
	`pods "a" is forbidden: error looking up service account lab/train: serviceaccount "train" not found`,
	`pods "a" is forbidden: maximum cpu usage per Container is 2, but limit is 4`,
	`pods "a" is forbidden: violates PodSecurity "restricted:latest": allowPrivilegeEscalation != false (container "main" ` +
		`must set securityContext.allowPrivilegeEscalation=false)`,
	"admission webhook \"validatepodgroup.volcano.sh\" denied the request: can only submit PodGroup to queue with state " +
		"`Open`, queue `nlp` status is `Closed`",
	`Back-off pulling image "registry.example.com:5000/ml/no_such:v1.2"`,
	`MountVolume.SetUp failed for volume "keys" : secret "wandb" not found`,
	`Pod was rejected: Allocate failed due to requested number of devices unavailable for nvidia.com/gpu. Requested: 1, ` +
		`Available: 0, which is unexpected`,
	`failed to bind to node node-a: Operation cannot be fulfilled on pods/binding "a": pod a is already assigned to node "b"`,
	`Pod is evicted, because of gangreclaim`,
}

var messagesWithSecrets = map[string]string{
	`Error: unable to start container process: exec: "train --password=CANARY": executable file not found in $PATH`: `Error: unable to start container process: exec: "***": executable file not found in $PATH`,
	`Exec lifecycle hook ([login -u node canary 4242]) for Container "main" failed`:                                 `Exec lifecycle hook ([*** node ***]) for Container "***" failed`,
	`exec: "job canary"`:                                `exec: "job ***"`,
	`Liveness probe failed: 424242`:                     `Liveness probe failed: ***`,
	`spec.containers[0].args[1]: Invalid: "4242"`:       `spec.containers[0].args[1]: Invalid: "***"`,
	`env TOKEN=canary is not allowed`:                   `env *** is not allowed`,
	`secret "canary" is too short`:                      `secret "***" is too short`,
	`Liveness probe failed: secret canary is invalid`:   `Liveness probe failed: secret *** is invalid`,
	`Liveness probe failed: secret "canary" is invalid`: `Liveness probe failed: secret "***" is invalid`,
	`exec: "job canary not found"`:                      `exec: "job *** not found"`,
	`Failed to pull image "me:canary@example/a"`:        `Failed to pull image "***"`,
	`failed: Post "http://me:canary@host": closed`:      `failed: ***": closed`,
	"no\x1b[2J image":                                   `*** image`,

	`CANARY: pods "w-4" is forbidden: exceeded quota: q, requested: cpu=1, used: cpu=2, limited: cpu=2`: `***: pods "w-4" is forbidden: exceeded quota: q, requested: cpu=1, used: cpu=2, limited: cpu=2`,
	`err: &errors.StatusError{Message:"pods \"a\" is forbidden: CANARY", Reason:"Forbidden"}`:           `pods "a" is forbidden: ***`,
}

func TestTrimMessage(t *testing.T) {
	for _, message := range harmlessMessages {
		expect(t, "a harmless message", cluster.TrimMessage(message), message)
	}
	for message, want := range messagesWithSecrets {
		expect(t, message, cluster.TrimMessage(message), want)
	}
}

func FuzzTrimMessageIsIdempotent(f *testing.F) {
	for message := range messagesWithSecrets {
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		once := cluster.TrimMessage(message)
		expect(t, message, cluster.TrimMessage(once), once)
	})
}

func TestAScriptLosesOnlyItsComments(t *testing.T) {
	outcome := func(script string) string {
		value, err := goja.New().RunString(script)
		if err != nil {
			return err.Error()
		}
		return value.String()
	}
	for _, script := range []string{
		"1 // CANARY",
		"#!CANARY\n1",
		"/* CANARY é\n CANARY */ missing()",
		"'http://a' + \"/* b \\\" */\" // CANARY's",
		"`a // ${ {b: 1 /* CANARY */}.b } /* ${`//`} \\` */` // CANARY",
		"/[/*]\\//.source /* CANARY */",
		"let a = 8, o = {in: 4}; a++ / 2 /* CANARY */ + (a) / 2 /* CANARY */ + o.in / 2 /* CANARY */ + [a][0] / 2 // CANARY",
		"if (true) /[//]'/.source // CANARY",
		"(function () { return /[/*]/.source })() // CANARY",
		"{} /[//]/.source // CANARY",
		"1 // CANARY\u20282",
		"function ( { // CANARY\n'open\n/* CANARY",
	} {
		shared := cluster.Shareable(&cluster.Score{Spec: cluster.ScoreSpec{Logic: script}}).(*cluster.Score).Spec.Logic
		if strings.Contains(shared, "CANARY") || outcome(shared) != outcome(script) {
			t.Errorf("%q gives %s, and became %q, which gives %s", script, outcome(script), shared, outcome(shared))
		}
	}
}

func BenchmarkShareablePod(b *testing.B) {
	for name, message := range map[string]string{"running": "", "waiting": harmlessMessages[1]} {
		pod := cluster.NewPod(apiPod(`metadata: {annotations: {scheduling.k8s.io/group-name: a, volcano.sh/task-index: "1"}}`))
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Message: message}}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				cluster.Shareable(pod)
			}
		})
	}
}
