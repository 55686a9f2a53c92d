package livetest

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
)

// What a LimitRange or a RuntimeClass would add is known where they were read, and in doubt elsewhere.
func TestKindsThatAdmissionReads(t *testing.T) {
	const job = `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: job, namespace: roomy}, spec: {queue: open,
  tasks: [{name: w, replicas: 1, template: {spec: {%s containers: [{name: c, image: i, resources: {requests: {memory: 1Gi}}}]}}}]}}`
	restoreTwoJobs(t, stockScheduler.manifest(), stockScheduler.configuration(queueConfig),
		`{apiVersion: v1, kind: Node, metadata: {name: n2}, status: {allocatable: {cpu: "8", memory: 8Gi, pods: "110"}}}`,
		`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: open}, spec: {weight: 1}, status: {state: Open}}`,
		`{apiVersion: v1, kind: LimitRange, metadata: {name: range, namespace: roomy}, spec: {limits: [{type: Container, defaultRequest: {cpu: "9"}}]}}`)
	write := func(name, text string) string {
		file := filepath.Join(t.TempDir(), name)
		must(t, os.WriteFile(file, []byte(text), 0o600))
		return file
	}
	forbidding := inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if resource := path.Base(r.URL.Path); resource == "limitranges" || resource == "runtimeclasses" {
			refuse(w, apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", errors.New("no")))
			return
		}
		apiServer.ServeHTTP(w, r)
	})
	admin := cp.Admin.Kubeconfig
	whole := succeed(t, admin, "snapshot", "-")
	// The first release knew neither kind, and did not list those that it had read.
	old := regexp.MustCompile(`(?m),\s*"read":\s*\[[^]]*\]|,\n.*"kind":"LimitRange".*\}`).ReplaceAllString(whole, "")

	for _, test := range []struct {
		kind cluster.Kind
		spec string
		root inspect.Code
	}{
		{cluster.KindLimitRange, "", inspect.PodTooLarge},
		{cluster.KindRuntimeClass, "runtimeClassName: kata,", inspect.AdmissionRefused},
	} {
		manifest := write("job.yaml", "---\n"+fmt.Sprintf(job, test.spec))
		ask := func(kubeconfig string, args ...string) *inspect.JobAnswer {
			return explain(t, kubeconfig, "roomy/job", append(args, "-f", manifest)...)
		}
		for source, got := range map[string]*inspect.JobAnswer{"cluster": ask(admin), "snapshot": ask(admin, "-f", write("whole.json", whole))} {
			if rootOf(got) != string(test.root) || got.Doubt != "" {
				t.Errorf("%s, from the %s: got %s (%s), with the doubt %q", test.kind, source, rootOf(got), got.Verdict, got.Doubt)
			}
		}
		for source, got := range map[string]*inspect.JobAnswer{"cluster": ask(forbidding), "snapshot": ask(admin, "-f", write("old.json", old))} {
			if got.State != inspect.Unknown || !slices.Contains(got.Doubts, cluster.Doubt{Code: cluster.DoubtUnread, Kind: test.kind}) {
				t.Errorf("%s, unread in the %s: got %s (%s), with the doubts %v", test.kind, source, rootOf(got), got.Verdict, got.Doubts)
			}
		}
	}
}
