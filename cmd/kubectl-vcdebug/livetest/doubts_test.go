package livetest

import (
	"errors"
	"net/http"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/trace"
)

func wantDoubts(t *testing.T, origin cluster.Origin, want ...cluster.Doubt) {
	t.Helper()
	if !slices.Equal(origin.Doubts, want) {
		t.Errorf("doubts = %+v, want %+v", origin.Doubts, want)
	}
}

func contextOf(t *testing.T, kubeconfig string) string {
	t.Helper()
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if must(t, err); config.CurrentContext == "" {
		t.Fatal("the kubeconfig has no context")
	}
	return config.CurrentContext
}

const queueConfig = "actions: enqueue, allocate\ntiers: [{plugins: [{name: gang}, {name: predicates}, {name: proportion}]}]"

// restoreTwoJobs makes a cluster in which lab/fits can run, and other/big is
// too much for its queue.
func restoreTwoJobs(t *testing.T, more ...string) {
	t.Helper()
	const job = `{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: NAME, namespace: SPACE},
		spec: {queue: small, minMember: 1, minResources: {cpu: CPU}}, status: {phase: Pending}}
---
{apiVersion: v1, kind: Pod, metadata: {name: NAME-0, namespace: SPACE, annotations: {scheduling.k8s.io/group-name: NAME}},
	spec: {schedulerName: volcano, containers: [{name: c, image: i, resources: {requests: {cpu: CPU}}}]}}`
	restore(t, cluster.New())
	apply(t, append(more,
		`{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: "8", pods: "110"}}}`,
		`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: small},
			spec: {weight: 1, capability: {cpu: "1"}}, status: {state: Open}}`,
		strings.NewReplacer("NAME", "fits", "SPACE", "lab", "CPU", `"1"`).Replace(job),
		strings.NewReplacer("NAME", "big", "SPACE", "other", "CPU", `"2"`).Replace(job))...)
}

// wantKnown expects that lab/fits passes and other/big has a verified fix, or
// else neither, and an answer with the remedy.
func wantKnown(t *testing.T, kubeconfig, remedy string, args ...string) {
	t.Helper()
	fits := run(t, kubeconfig, append([]string{"explain", "job", "lab/fits", "--exit-code"}, args...)...)
	big := explain(t, kubeconfig, "other/big", args...)
	verified := slices.ContainsFunc(big.Fixes, func(fix inspect.Fix) bool { return fix.Verified })
	status := 2
	if remedy == "" {
		status = 0
	}
	if fits.status != status || verified != (remedy == "") || len(big.Fixes) == 0 {
		t.Errorf("%q: status %d, %d fixes, verified: %t\n%s%s", args, fits.status, len(big.Fixes), verified, fits.stdout, fits.stderr)
	}
	wantText(t, fits.stdout, remedy)
}

func TestGuessesAreWithheld(t *testing.T) {
	admin, config := cp.Admin.Kubeconfig, stockScheduler.configuration(queueConfig)
	old := stockScheduler
	old.image = "volcanosh/vc-scheduler:v1.6.0"
	hidden := regexp.MustCompile(`--scheduler-conf=[\w/.-]+`).ReplaceAllLiteralString(stockScheduler.manifest(), "$(FLAG)")
	for remedy, objects := range map[string][]string{
		"":                       {stockScheduler.manifest(), config},
		"--scheduler-conf":       {stockScheduler.manifest()},
		"A script or a variable": {hidden, config},
		"--behavior":             {old.manifest(), config},
	} {
		restoreTwoJobs(t, objects...)
		saved := filepath.Join(t.TempDir(), "saved.json")
		succeed(t, admin, "snapshot", saved)
		wantKnown(t, admin, remedy)
		wantKnown(t, admin, remedy, "-f", saved)
		if remedy == "--behavior" {
			wantKnown(t, admin, "", "--behavior=volcano-1.15")
		}
	}
}

func TestConfigurationMountedBySubPath(t *testing.T) {
	frozen := strings.Replace(stockScheduler.manifest(), "mountPath: /volcano.scheduler}",
		"mountPath: /volcano.scheduler/volcano-scheduler.conf, subPath: volcano-scheduler.conf}", 1)
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: s, namespace: volcano-system, labels: {app: volcano-scheduler}},
		spec: {containers: [{name: c, image: i}]}}`
	restoreTwoJobs(t, frozen, stockScheduler.configuration(queueConfig))
	apply(t, pod)
	wantKnown(t, cp.Admin.Kubeconfig, "")

	// Times are kept in whole seconds.
	edits := 0
	controlplane.Eventually(t, "the ConfigMap is newer than the pod", func() error {
		edits++
		apply(t, stockScheduler.configuration(queueConfig+strings.Repeat("\n", edits)))
		if origin := open(t, cp.Admin).Origin(); len(origin.Doubts) == 0 || origin.RestartToReload.Name != stockScheduler.name {
			return errors.New("nothing is in doubt")
		}
		return nil
	})
	wantKnown(t, cp.Admin.Kubeconfig, "Restart the scheduler")
}

func TestPendingPassesOnlyWhatWasRead(t *testing.T) {
	restoreTwoJobs(t, stockScheduler.manifest(), stockScheduler.configuration(queueConfig), "{apiVersion: v1, kind: Namespace, metadata: {name: idle}}")
	user := newUser(t, "idle/vcdebug-reader").Kubeconfig
	if own := run(t, user, "pending", "-n", "idle", "--exit-code"); own.status != 0 {
		t.Errorf("for the user's own namespace: %+v", own)
	}
	all := run(t, user, "pending", "-n", "idle", "-A", "--exit-code")
	if wantText(t, all.stdout, "No job that was read waits", "only in the namespace idle"); all.status != 2 {
		t.Errorf("for all namespaces: %+v", all)
	}
}

func TestAKindThatCannotDecideRaisesNoDoubt(t *testing.T) {
	restoreTwoJobs(t, stockScheduler.manifest(), stockScheduler.configuration(queueConfig))
	kubeconfig := inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		switch resource := (schema.GroupResource{Resource: path.Base(r.URL.Path)}); {
		case strings.HasPrefix(r.URL.Path, "/apis/batch.volcano.sh/"):
			refuse(w, apierrors.NewNotFound(resource, ""))
		case resource.Resource == "volumeattachments":
			refuse(w, apierrors.NewForbidden(resource, "", errors.New("no")))
		default:
			apiServer.ServeHTTP(w, r)
		}
	})
	wantKnown(t, kubeconfig, "")
	if list := run(t, kubeconfig, "pending", "-n", "lab", "--exit-code"); list.status != 0 {
		t.Errorf("without the kind of Volcano's Jobs: %+v", list)
	}
}

func TestFollowingNoticesAKindThatIsRefused(t *testing.T) {
	restoreTwoJobs(t, stockScheduler.manifest(), stockScheduler.configuration(queueConfig))
	opened := make(chan struct{})
	src := open(t, &controlplane.User{Kubeconfig: inFront(t, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		select {
		case <-opened:
			if path.Base(r.URL.Path) == "podgroups" {
				refuse(w, apierrors.NewForbidden(schema.GroupResource{Resource: "podgroups"}, "", errors.New("no")))
				return
			}
		default:
		}
		apiServer.ServeHTTP(w, r)
	})})
	close(opened)
	followUntil(t, src, func(update trace.Update) bool {
		latest, err := trace.Latest(update.History)
		if must(t, err); latest.Input.Cluster.PodGroups().Len() > 0 {
			return false
		}
		wantDoubts(t, inspect.SourceOf(latest.Input, latest.Origin).Origin, cluster.Doubt{Code: cluster.DoubtUnread, Kind: cluster.KindPodGroup})
		return true
	})
}

func TestContextOfALiveRead(t *testing.T) {
	restore(t, cluster.New())
	admin := cp.Admin.Kubeconfig
	config, err := clientcmd.LoadFromFile(admin)
	must(t, err)
	current := config.Contexts[config.CurrentContext]
	for want, args := range map[string][]string{contextOf(t, admin): nil, "": {"--server", config.Clusters[current.Cluster].Server}} {
		if _, origin := snapshot(t, admin, args...); origin.Context != want {
			t.Errorf("%q: context %q, want %q", args, origin.Context, want)
		}
	}
	for _, args := range [][]string{{"--redact"}, {"--cluster", current.Cluster}} {
		if _, origin := snapshot(t, admin, args...); origin.Context != "" {
			t.Errorf("%q: context %q", args, origin.Context)
		}
	}
}
