package kube

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// ReaderRole is the shipped ClusterRole that allows every read.
const ReaderRole = "vcdebug-reader"

const askForRole = "Ask for the read-only ClusterRole " + ReaderRole + " (deploy/reader.yaml)"

// Snapshot is a cluster as a session would see it.
type Snapshot struct {
	Input  cluster.Input
	Origin cluster.Origin
	// Reach has an entry for each kind that was asked for.
	Reach map[cluster.Kind]Reach
	// Scheduler is nil if none was found.
	Scheduler *Deployment
}

// SchedulerDown says how the scheduler is seen not to run, in the snapshot's
// objects or later ones; "" if it runs or they do not tell.
func (s *Snapshot) SchedulerDown(objects *cluster.Cluster) string {
	if s.Scheduler == nil {
		return ""
	}
	d := *s.Scheduler
	if current := objects.Get(d.Key); current != nil {
		d.count(current)
	}
	return d.down(objects)
}

// Snapshot reads all that a session under the given configuration needs.
func (c *Client) Snapshot(ctx context.Context, installation *Installation, config Configuration) (*Snapshot, error) {
	var kinds []cluster.Kind
	if config.hasPlugin("arbiter") {
		kinds = []cluster.Kind{cluster.KindScore, cluster.KindIndicant}
	}
	for _, info := range cluster.KnownKinds() {
		_, done := installation.workloads.Reach[info.Kind]
		if !done && !slices.Contains(readOnDemand, info.Kind) {
			kinds = append(kinds, info.Kind)
		}
	}
	reading, err := c.Read(ctx, kinds...)
	if err != nil {
		return nil, err
	}
	reading.add(installation.workloads)
	switch {
	case reading.Reach[cluster.KindPodGroup] == NotServed:
		return nil, c.noVolcano()
	case reading.Reach[cluster.KindPod] == Forbidden && reading.Reach[cluster.KindPodGroup] == Forbidden:
		return nil, fmt.Errorf("you may list neither pods nor PodGroups in namespace %q of %s.\nName your namespace with -n. %s to see all",
			c.options.Namespace, c, askForRole)
	}
	objects := cluster.New(reading.Objects...)
	load := c.Load(ctx, installation.Scheduler, config, objects)
	objects = objects.Apply(cluster.Delta{Put: append(c.Owners(ctx, objects), load.Nodes...)})

	s := &Snapshot{Input: cluster.Input{Cluster: objects, Now: c.Now()}, Origin: c.origin(reading), Reach: reading.Reach}
	s.Origin.TakenAt = s.Input.Now
	warnings := slices.Concat(s.Origin.Warnings, installation.caveats(), config.caveats(installation.Scheduler), []string{load.Caveat})
	s.Origin.Warnings = slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
	if load.Unread {
		s.Origin.Unread = append(s.Origin.Unread, cluster.KindNodeMetrics)
	}
	if d := installation.Scheduler; d != nil {
		s.Scheduler, s.Input.Setup, s.Origin.Version = d, d.setup(), d.Version
		s.Origin.SchedulerDown = s.SchedulerDown(objects)
		if d.Ours {
			s.Origin.Version = strings.TrimSpace(ourName + " " + d.Version)
		}
	}
	s.Input = config.Apply(s.Input)
	return s, ctx.Err()
}

// readOnDemand holds the kinds that are not listed as a matter of course.
var readOnDemand = []cluster.Kind{cluster.KindConfigMap, cluster.KindNodeMetrics, cluster.KindScore, cluster.KindIndicant}

// origin says what a reading lacks.
func (c *Client) origin(reading Reading) cluster.Origin {
	// The host may lack a scheme, and would then pass for a context.
	server := strings.TrimSuffix(c.rest.Get().AbsPath("/").Timeout(0).URL().Redacted(), "/")
	origin := cluster.Origin{
		Kind: cluster.FromCluster, Name: cmp.Or(c.Context(), server), Context: c.Context(), Unread: reading.With(Forbidden, NotServed),
	}
	confined, forbidden := reading.With(OneNamespace), reading.With(Forbidden)
	if slices.Contains(confined, cluster.KindPod) || slices.Contains(confined, cluster.KindPodGroup) {
		origin.Namespace = c.options.Namespace
	}
	var limits []string
	if len(forbidden) > 0 {
		limits = append(limits, "may not list "+resourcesOf(forbidden))
	}
	if len(confined) > 0 {
		limits = append(limits, fmt.Sprintf("may list %s only in namespace %s", resourcesOf(confined), c.options.Namespace))
	}
	if len(limits) > 0 {
		origin.Warnings = append(origin.Warnings, fmt.Sprintf("You %s. %s to see all.", strings.Join(limits, ", and "), askForRole))
	}
	const shown = 3
	origin.Warnings = append(origin.Warnings, reading.Malformed[:min(shown, len(reading.Malformed))]...)
	if more := len(reading.Malformed) - shown; more > 0 {
		origin.Warnings = append(origin.Warnings, fmt.Sprintf("%s could not be decoded either.", text.Count(more, "other object")))
	}
	return origin
}

func resourcesOf(kinds []cluster.Kind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		info, _ := kind.Info()
		names[i] = info.Resource
		// It shares its plural with a kind of Kubernetes.
		if kind == cluster.KindVolcanoJob {
			names[i] = info.GroupVersionResource().GroupResource().String()
		}
	}
	return text.List(names, 4)
}
