package live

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

	installation *Installation
	// read is the origin without what depends on the moment.
	read cluster.Origin
}

// OriginOf returns the origin of the snapshot's input, or of a later one with
// its configuration and load.
func (s *Snapshot) OriginOf(in cluster.Input, config Configuration, load Load) cluster.Origin {
	origin := s.read
	origin.TakenAt, origin.SchedulerDown = in.Now, s.installation.Down(in.Cluster)
	origin.Doubts = slices.Concat(config.doubts(s.Scheduler, in.Cluster), s.installation.doubts(), origin.Doubts)
	origin.Warn(cluster.WarnScheduler, s.installation.caveats()...)
	origin.Warn(cluster.WarnConfiguration, config.caveats(s.Scheduler)...)
	origin.Warn(cluster.WarnLoad, load.Caveat)
	if load.Unread {
		origin.Unread = append(slices.Clip(origin.Unread), cluster.KindNodeMetrics)
	}
	return origin
}

// Warn puts warnings before those of the reading.
func (s *Snapshot) Warn(warnings ...string) {
	var first cluster.Warnings
	first.Warn(cluster.WarnScheduler, warnings...)
	s.read.Warnings, s.Origin.Warnings = first.Then(s.read.Warnings), first.Then(s.Origin.Warnings)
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

	s := &Snapshot{
		Input: cluster.Input{Cluster: objects, Now: c.Now()}, Reach: reading.Reach, Scheduler: installation.Scheduler,
		installation: installation, read: c.origin(reading),
	}
	if d := s.Scheduler; d != nil {
		s.Input.Setup, s.read.Version = d.setup(), d.Version()
		if d.Ours {
			s.Input.Setup.Safeguards = cluster.AllSafeguards()
		}
		if mount, _ := d.ConfigMount(); mount.Frozen {
			s.read.RestartToReload = d.Key
		}
	}
	s.Input = config.Apply(s.Input)
	s.Origin = s.OriginOf(s.Input, config, load)
	return s, ctx.Err()
}

// readOnDemand holds the kinds that are not listed as a matter of course.
var readOnDemand = []cluster.Kind{cluster.KindConfigMap, cluster.KindNodeMetrics, cluster.KindScore, cluster.KindIndicant}

// origin says what a reading lacks.
func (c *Client) origin(reading Reading) cluster.Origin {
	// The host may lack a scheme, and would then pass for a context.
	server := strings.TrimSuffix(c.rest.Get().AbsPath("/").Timeout(0).URL().Redacted(), "/")
	// A kind that is not served has no objects, so nothing of it is missing.
	confined, forbidden := reading.With(OneNamespace), reading.With(Forbidden)
	origin := cluster.Origin{Kind: cluster.FromCluster, Name: cmp.Or(c.Context(), server), Context: c.Context(), Unread: forbidden}
	if slices.Contains(confined, cluster.KindPod) || slices.Contains(confined, cluster.KindPodGroup) {
		origin.Namespace = c.options.Namespace
	}
	for _, kind := range confined {
		origin.Doubts = append(origin.Doubts, cluster.Doubt{Code: cluster.DoubtUnread, Kind: kind, Subject: c.options.Namespace})
	}
	for _, kind := range reading.damaged {
		origin.Doubts = append(origin.Doubts, cluster.Doubt{Code: cluster.DoubtMalformed, Kind: kind})
	}
	var limits []string
	if len(forbidden) > 0 {
		limits = append(limits, "may not list "+resourcesOf(forbidden))
	}
	if len(confined) > 0 {
		limits = append(limits, fmt.Sprintf("may list %s only in namespace %s", resourcesOf(confined), c.options.Namespace))
	}
	if len(limits) > 0 {
		origin.Warn(cluster.WarnUnread, fmt.Sprintf("You %s. %s to see all.", strings.Join(limits, ", and "), askForRole))
	}
	const shown = 3
	origin.Warn(cluster.WarnMalformed, reading.Malformed[:min(shown, len(reading.Malformed))]...)
	if more := len(reading.Malformed) - shown; more > 0 {
		origin.Warn(cluster.WarnMalformed, fmt.Sprintf("%s could not be decoded either.", text.Count(more, "other object")))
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
