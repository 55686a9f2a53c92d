package livetest

import (
	"cmp"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/tui/report"
)

func TestUserOfOneNamespace(t *testing.T) {
	restoreDump(t)
	whole := decode[report.List](t, succeed(t, cp.Admin.Kubeconfig, "pending", "-A", "-o", "json"))
	var namespaces, roles []string
	for _, item := range whole.Items {
		namespaces = append(namespaces, item.Owner.Namespace)
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		roles = append(roles, namespace+"/vcdebug-reader")
	}
	user := newUser(t, roles...)

	// These show in a job's own namespace. The rest need nodes or queues.
	knowable := []string{"NamespaceQuota", "PodsMissing", "PodsNotStarting"}
	for _, truth := range whole.Items {
		got := explain(t, user.Kubeconfig, truth.Owner.Name, "-n", truth.Owner.Namespace)
		want := string(inspect.Unknown)
		if slices.Contains(knowable, rootOf(truth)) {
			want = rootOf(truth)
		}
		if rootOf(got) != want {
			t.Errorf("%s: got %s (%s), want %s", truth.Job, rootOf(got), got.Verdict, want)
		}
		if !slices.Contains(got.Source.Unread, cluster.KindNode) || cmp.Or(got.Reported, truth.Reported) != got.Reported {
			t.Errorf("%s: unread %v, reported %v", truth.Job, got.Source.Unread, got.Reported)
		}
		if slices.ContainsFunc(got.Fixes, func(fix inspect.Fix) bool { return fix.Verified }) {
			t.Errorf("%s: a fix is verified without a node being known", truth.Job)
		}
	}
	for _, name := range []string{"segmenter -n vision", "vision/segmenter", "vcjob/segmenter -n vision"} {
		wantText(t, succeed(t, user.Kubeconfig, strings.Fields("explain job "+name)...), "You may not list nodes, queues", "only in namespace vision",
			"vcdebug-reader", "You may not read the scheduler's configuration", "tasks in gang unschedulable")
	}
	wantNoWrites(t, user)
}

// What may not be read must never pass for something that does not exist.
func TestOneKindIsForbidden(t *testing.T) {
	restoreDump(t)
	truths := decode[report.List](t, succeed(t, cp.Admin.Kubeconfig, "pending", "-A", "-o", "json")).Items
	for _, resource := range []string{"nodes", "queues", "podgroups", "pods", "jobs", "resourcequotas", "events"} {
		t.Run(resource, func(t *testing.T) {
			kubeconfig := inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				if path.Base(r.URL.Path) == resource {
					refuse(w, apierrors.NewForbidden(schema.GroupResource{Resource: resource}, "", errors.New("no")))
					return
				}
				apiServer.ServeHTTP(w, r)
			})
			list := decode[report.List](t, succeed(t, kubeconfig, "pending", "-A", "-o", "json"))
			wantWarnings(t, list.Source.Origin, "You may not list "+resource)
			for _, got := range list.Items {
				at := slices.IndexFunc(truths, func(truth *inspect.JobAnswer) bool { return truth.Job == got.Job })
				same := func(c inspect.Cause) bool { return string(c.Code) == rootOf(got) }
				if got.State != inspect.Unknown && (at < 0 || !slices.ContainsFunc(truths[at].Causes, same)) {
					t.Errorf("%s is said to be %s: %s", got.Job, rootOf(got), got.Verdict)
				}
			}
		})
	}
}
