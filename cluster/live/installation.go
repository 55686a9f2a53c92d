package live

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
	"github.com/vcdebug/vcdebug/internal/text"
)

// usualNamespaces are searched when not all namespaces may be.
var usualNamespaces = []string{"volcano-system", "kube-system"}

// Installation is the schedulers that a cluster runs.
type Installation struct {
	// Scheduler is the one whose decisions count, or nil if none was found.
	Scheduler *Deployment
	// Shadow is a vcdebug-scheduler that watches it, or nil.
	Shadow *Deployment

	others []*Deployment
	// workloads is what the search read, so that it need not be read again.
	workloads Reading
}

// Recorder returns the vcdebug-scheduler that has a trace, or nil.
func (i *Installation) Recorder() *Deployment {
	if i.Scheduler != nil && i.Scheduler.Ours {
		return i.Scheduler
	}
	return i.Shadow
}

// ShadowDoubts returns why the scheduler may decide otherwise than its shadow.
func (i *Installation) ShadowDoubts() []cluster.Doubt {
	doubts := i.doubts()
	if i.Scheduler != nil && !i.Shadow.isSetUpLike(i.Scheduler) {
		doubts = append(doubts, cluster.Doubt{Code: cluster.DoubtShadow})
	}
	return doubts
}

func (d *Deployment) isSetUpLike(other *Deployment) bool {
	ours, mounted := d.ConfigMount()
	theirs, _ := other.ConfigMount()
	sameConfig := mounted && !ours.Frozen && ours == theirs && d.Namespace == other.Namespace || d.ConfigFile+other.ConfigFile == ""
	a, b := d.setup(), other.setup()
	return sameConfig && a.QueueOr("") == b.QueueOr("") && a.NoPriorityClasses == b.NoPriorityClasses &&
		slices.Equal(a.NodeSelector, b.NodeSelector) && slices.Equal(a.IgnoredProvisioners, b.IgnoredProvisioners)
}

// Down says how the scheduler is seen not to run, in these objects or else
// when it was found; "" if it runs or there is none.
func (i *Installation) Down(objects *cluster.Cluster) string {
	if i.Scheduler == nil {
		return ""
	}
	return i.Scheduler.current(objects).down(objects)
}

// Discover searches the cluster's workloads for schedulers. If there are
// several, choice picks one by its name or "namespace/name".
func (c *Client) Discover(ctx context.Context, choice string) (*Installation, error) {
	found, workloads, err := c.deployments(ctx, choice)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(found, func(a, b *Deployment) int {
		return cmp.Or(b.rank(choice)-a.rank(choice), strings.Compare(a.String(), b.String()))
	})
	installation := &Installation{workloads: workloads}
	for _, d := range found {
		switch {
		case d.Shadow:
		case installation.Scheduler == nil:
			installation.Scheduler = d
		case choice == "" && d.wanted > 0:
			installation.others = append(installation.others, d)
		}
	}
	for _, d := range found {
		if d.Shadow && d.wanted > 0 && (d.named(choice) || d.shadows(installation.Scheduler)) {
			installation.Shadow = cmp.Or(installation.Shadow, d)
		}
	}
	if choice != "" && !slices.ContainsFunc(found, func(d *Deployment) bool { return d.named(choice) }) {
		return nil, fmt.Errorf("--scheduler: %s has no scheduler %q; found: %s", c, choice, cmp.Or(text.List(namesOf(found), 0), "none"))
	}
	return installation, nil
}

func (c *Client) deployments(ctx context.Context, choice string) ([]*Deployment, Reading, error) {
	var mu sync.Mutex
	found := map[cluster.Key]*Deployment{}
	queries := []query{queryFor(cluster.KindDeployment), queryFor(cluster.KindStatefulSet)}
	for i := range queries {
		queries[i].keep = func(o cluster.Object) cluster.Object {
			if d := deploymentOf(o); d != nil {
				mu.Lock()
				defer mu.Unlock()
				found[d.Key] = d
			}
			return cluster.Trim(o)
		}
	}
	workloads, err := c.read(ctx, queries)
	if err != nil {
		return nil, Reading{}, err
	}
	if workloads.Reach[cluster.KindDeployment] != Everywhere {
		namespaces := usualNamespaces
		if namespace, _ := cluster.SplitName(choice); namespace != "" {
			namespaces = []string{namespace}
		}
		for _, namespace := range namespaces {
			if _, err := c.list(ctx, queries[0].in(namespace)); err != nil && !apierrors.IsForbidden(err) {
				return nil, Reading{}, c.failure(err)
			}
		}
	}
	return slices.Collect(maps.Values(found)), workloads, nil
}

// rank prefers the chosen scheduler, then one that is meant to run, then the
// one that pods name by default, then one that does run.
func (d *Deployment) rank(choice string) int {
	rank := 0
	for _, holds := range []bool{d.named(choice), d.wanted > 0, d.setup().Schedules("volcano"), d.ready > 0} {
		rank *= 2
		if holds {
			rank++
		}
	}
	return rank
}

func (d *Deployment) named(name string) bool { return name == d.Name || name == d.Namespace+"/"+d.Name }

func (d *Deployment) setup() cluster.Setup { return d.Configure(cluster.Setup{}) }

// shadows reports whether d decides for the same pods as the other, if any.
func (d *Deployment) shadows(other *Deployment) bool {
	if other == nil {
		return true
	}
	if names := other.setup().SchedulerNames; len(names) > 0 {
		return slices.ContainsFunc(names, d.setup().Schedules)
	}
	return d.setup().Schedules("volcano")
}

func namesOf(deployments []*Deployment) []string {
	names := make([]string, len(deployments))
	for i, d := range deployments {
		names[i] = d.Namespace + "/" + d.Name
	}
	return names
}

// doubts says how the scheduler may decide otherwise than a re-run. One that is
// nowhere in the cluster, as when a provider runs it, gives no sign of that.
func (i *Installation) doubts() []cluster.Doubt {
	switch {
	case i.Scheduler != nil:
		return i.Scheduler.doubts()
	case i.workloads.Reach[cluster.KindDeployment] != Everywhere:
		return []cluster.Doubt{{Code: cluster.DoubtRelease}}
	}
	return nil
}

// caveats says what is uncertain about which scheduler runs.
func (i *Installation) caveats() []string {
	const unknown = ", so its version, its flags and whether it runs are unknown."
	switch {
	case i.Scheduler == nil && i.workloads.Reach[cluster.KindDeployment] != Everywhere:
		return []string{"You may not read the scheduler's Deployment" + unknown}
	case i.Scheduler == nil:
		return []string{"No Deployment of the scheduler was found" + unknown}
	case len(i.others) > 0:
		return []string{fmt.Sprintf("This is the view of the scheduler %s/%s. The cluster also has %s; choose with --scheduler.",
			i.Scheduler.Namespace, i.Scheduler.Name, text.List(namesOf(i.others), 3))}
	}
	return nil
}
