package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// usualNamespaces are searched when not all namespaces may be.
var usualNamespaces = []string{"volcano-system", "kube-system"}

// An installation is the schedulers that a cluster runs.
type installation struct {
	// scheduler is the one whose decisions count, or nil if none was found.
	scheduler *deployment
	// shadow is a vcdebug-scheduler that watches it, or nil.
	shadow *deployment

	others []*deployment
	// workloads is what the search read, so that it need not be read again.
	workloads live.Reading
}

// recorder returns the vcdebug-scheduler that has a trace, or nil.
func (i *installation) recorder() *deployment {
	if i.scheduler != nil && i.scheduler.Ours {
		return i.scheduler
	}
	return i.shadow
}

// shadowDoubts returns why the scheduler may decide otherwise than its shadow.
func (i *installation) shadowDoubts() []cluster.Doubt {
	doubts := i.doubts()
	if i.scheduler != nil && !i.shadow.isSetUpLike(i.scheduler) {
		doubts = append(doubts, cluster.Doubt{Code: cluster.DoubtShadow})
	}
	return doubts
}

// discover searches the cluster's workloads for schedulers. If there are
// several, choice picks one by its name or "namespace/name".
func discover(ctx context.Context, client *live.Client, choice string) (*installation, error) {
	found, workloads, err := findDeployments(ctx, client, choice)
	if err != nil {
		return nil, err
	}
	if choice != "" && !slices.ContainsFunc(found, func(d *deployment) bool { return d.named(choice) }) {
		return nil, fmt.Errorf("--scheduler: %s has no scheduler %q; found: %s", client, choice, cmp.Or(listNames(found, 0), "none"))
	}
	i := &installation{workloads: workloads}
	for _, d := range found {
		switch {
		case d.Shadow:
		case i.scheduler == nil:
			i.scheduler = d
		case choice == "" && d.wanted > 0:
			i.others = append(i.others, d)
		}
	}
	for _, d := range found {
		if d.Shadow && d.wanted > 0 && (d.named(choice) || d.shadows(i.scheduler)) {
			i.shadow = cmp.Or(i.shadow, d)
		}
	}
	return i, nil
}

// findDeployments returns the schedulers, the likeliest first, and the workloads that it read.
func findDeployments(ctx context.Context, client *live.Client, choice string) ([]*deployment, live.Reading, error) {
	var mu sync.Mutex
	found := map[cluster.Key]*deployment{}
	keep := func(o cluster.Object) cluster.Object {
		if d := deploymentOf(o); d != nil {
			mu.Lock()
			defer mu.Unlock()
			found[d.Key] = d
		}
		return cluster.Trim(o)
	}
	queries := []live.Query{{Kind: cluster.KindDeployment, Keep: keep}, {Kind: cluster.KindStatefulSet, Keep: keep}}
	workloads, err := client.Read(ctx, live.Reading{}, queries...)
	if err != nil {
		return nil, workloads, err
	}
	namespaces := usualNamespaces
	if namespace, _ := cluster.SplitName(choice); namespace != "" {
		namespaces = []string{namespace}
	}
	for _, q := range lists.Filter(queries, func(q live.Query) bool { return workloads.Reach[q.Kind] != live.Everywhere }) {
		for _, q.Namespace = range namespaces {
			if _, err := client.List(ctx, q); err != nil && !apierrors.IsForbidden(err) {
				return nil, workloads, err
			}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *deployment) int {
		return cmp.Or(slices.Compare(b.rank(choice), a.rank(choice)), strings.Compare(a.String(), b.String()))
	}), workloads, nil
}

func listNames(deployments []*deployment, limit int) string {
	return text.List(lists.Map(deployments, func(d *deployment) string { return d.Namespace + "/" + d.Name }), limit)
}

// doubts says how the scheduler may decide otherwise than a re-run. One that is
// nowhere in the cluster, as when a provider runs it, gives no sign of that.
func (i *installation) doubts() []cluster.Doubt {
	switch {
	case i.scheduler != nil:
		return cluster.SchedulerDoubts(i.scheduler.Version(), i.scheduler.Unmodelled())
	case i.workloads.Reach[cluster.KindDeployment] != live.Everywhere:
		return []cluster.Doubt{{Code: cluster.DoubtRelease}}
	}
	return nil
}

// caveat says what is uncertain about which scheduler runs, if anything.
func (i *installation) caveat() string {
	const unknown = ", so its version, its flags and whether it runs are unknown."
	switch {
	case i.scheduler == nil && i.workloads.Reach[cluster.KindDeployment] != live.Everywhere:
		return "You may not read the scheduler's Deployment" + unknown
	case i.scheduler == nil:
		return "No Deployment of the scheduler was found" + unknown
	case len(i.others) > 0:
		return fmt.Sprintf("This is the view of the scheduler %s/%s. The cluster also has %s; choose with --scheduler.",
			i.scheduler.Namespace, i.scheduler.Name, listNames(i.others, 3))
	}
	return ""
}
