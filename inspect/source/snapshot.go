package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	askForRole = "Ask for the read-only ClusterRole vcdebug-reader (deploy/reader.yaml)"
	// measureEvery is how often the load is polled, since it cannot be watched.
	measureEvery = 30 * time.Second
)

// A snapshotter makes the inputs of re-runs from a live cluster.
type snapshotter struct {
	*installation
	client    *live.Client
	overrides Overrides
	// noTrace says why the scheduler's own trace is not used, if it has one.
	noTrace string

	config configuration
	// owners are read once, and are not watched.
	owners     []cluster.Object
	load       measurement
	measuredAt time.Time
}

// open reads all that a session under the scheduler's configuration needs.
func (s *snapshotter) open(ctx context.Context) (_ *Source, err error) {
	s.config = configuration{text: s.overrides.Config, given: true}
	if s.config.text == "" {
		if s.config, err = readConfiguration(ctx, s.client, s.scheduler); err != nil {
			return nil, err
		}
	}
	reading, err := s.client.ReadWithOperators(ctx, s.workloads, lists.Map(s.missingFrom(s.workloads), live.QueryFor)...)
	if err != nil {
		return nil, err
	}
	if reading.Reach[cluster.KindPod] == live.Forbidden && reading.Reach[cluster.KindPodGroup] == live.Forbidden {
		return nil, fmt.Errorf("you may list neither pods nor PodGroups in namespace %q of %s.\nName your namespace with -n. %s to see all",
			s.client.Namespace(), s.client, askForRole)
	}
	s.owners = s.client.Owners(ctx, reading.Objects)
	in, origin := s.take(ctx, reading)
	reruns := new(trace.Memory)
	src := rerun(in, origin, reruns)
	src.Follow = following((&watcher{s, src, reruns, reading}).follow)
	return src, ctx.Err()
}

// missingFrom returns the kinds that the configuration needs, and that a reading did not ask for.
func (s *snapshotter) missingFrom(reading live.Reading) (kinds []cluster.Kind) {
	config := s.config.parsed()
	for _, info := range cluster.KnownKinds() {
		_, asked := reading.Reach[info.Kind]
		readApart := info.Kind == cluster.KindConfigMap || info.Kind == cluster.KindNodeMetrics
		if !asked && !readApart && (!info.Need.AddOn() || config.Plugin(string(info.Need)) != nil) {
			kinds = append(kinds, info.Kind)
		}
	}
	return kinds
}

// take returns the cluster as a session would see it now.
func (s *snapshotter) take(ctx context.Context, reading live.Reading) (cluster.Input, cluster.Origin) {
	if time.Since(s.measuredAt) > measureEvery {
		s.load, s.measuredAt = s.measure(ctx, reading.Objects), time.Now()
	}
	in := cluster.Input{Cluster: reading.Objects.Apply(cluster.Delta{Put: slices.Concat(s.owners, s.load.nodes)}), Now: s.client.Now()}
	if d := s.scheduler; d != nil {
		in.Setup = d.setup()
		if d.Ours {
			in.Setup.Safeguards = cluster.AllSafeguards()
		}
	}
	return s.overrides.apply(s.config.apply(in)), s.origin(reading, in)
}

// origin says what an input that was made from a reading rests on, and lacks.
func (s *snapshotter) origin(reading live.Reading, in cluster.Input) cluster.Origin {
	c, d := s.client, s.scheduler
	origin := cluster.Origin{
		Kind: cluster.FromCluster, Name: cmp.Or(c.Context(), c.Server()), Context: c.Context(), TakenAt: in.Now,
		SchedulerDown: d.down(in.Cluster), Doubts: slices.Concat(s.config.doubts(d, in.Cluster), s.doubts()),
	}
	if d != nil {
		origin.Version = d.Version()
		if mount, _ := d.ConfigMount(); mount.Frozen {
			origin.RestartToReload = d.Key
		}
	}
	origin.Warn(cluster.WarnScheduler, s.noTrace)
	noteRights(&origin, reading, c.Namespace())
	if failing := reading.With(live.Failing); len(failing) > 0 {
		origin.Unread = append(origin.Unread, failing...)
		origin.Warn(cluster.WarnUnread, "The API server failed to list "+resourcesOf(failing)+", so what they report is left out.")
	}
	noteOperators(&origin, reading, c.Namespace(), reading.OperatorsWith(live.OneNamespace, live.Forbidden, live.Failing))
	noteMalformed(&origin, reading)
	origin.Warn(cluster.WarnScheduler, s.caveat())
	origin.Warn(cluster.WarnConfiguration, s.config.caveats(d)...)
	origin.Warn(cluster.WarnLoad, s.load.caveat)
	origin.Unread = append(origin.Unread, s.missingFrom(reading)...) // A plugin may be added while the cluster is followed.
	if s.load.unread {
		origin.Unread = append(origin.Unread, cluster.KindNodeMetrics)
	}
	return origin
}

// noteRights passes over a kind that is not served: it has no objects, so none are missing.
func noteRights(origin *cluster.Origin, reading live.Reading, namespace string) {
	var limits []string
	origin.Unread = reading.With(live.Forbidden)
	if len(origin.Unread) > 0 {
		limits = append(limits, "may not list "+resourcesOf(origin.Unread))
	}
	confined := reading.With(live.OneNamespace)
	if len(confined) > 0 {
		limits = append(limits, fmt.Sprintf("may list %s only in namespace %s", resourcesOf(confined), namespace))
	}
	for _, kind := range confined {
		origin.Doubts = append(origin.Doubts, cluster.Doubt{Code: cluster.DoubtUnread, Kind: kind, Subject: namespace})
		if kind == cluster.KindPod || kind == cluster.KindPodGroup {
			origin.Namespace = namespace
		}
	}
	if len(limits) > 0 {
		origin.Warn(cluster.WarnUnread, fmt.Sprintf("You %s. %s to see all.", strings.Join(limits, ", and "), askForRole))
	}
}

// noteOperators gives no warning about kinds that were not read in full: few answers depend on them, and those state the doubt.
func noteOperators(origin *cluster.Origin, reading live.Reading, namespace string, kinds []cluster.Kind) {
	origin.Unread, origin.Doubts = slices.Clip(origin.Unread), slices.Clip(origin.Doubts)
	for _, kind := range kinds {
		switch reading.Reach[kind] {
		case live.OneNamespace:
			origin.Doubts = append(origin.Doubts, cluster.Doubt{Code: cluster.DoubtUnread, Kind: kind, Subject: namespace})
		case live.Failing:
			origin.Unread = append(origin.Unread, kind)
			origin.Doubts = append(origin.Doubts, cluster.Doubt{Code: cluster.DoubtUnavailable, Kind: kind})
		case live.Forbidden:
			origin.Unread = append(origin.Unread, kind)
		}
	}
}

func noteMalformed(origin *cluster.Origin, reading live.Reading) {
	const shown = 3
	for _, kind := range live.KindsOf(reading.Malformed) {
		origin.Doubts = append(slices.Clip(origin.Doubts), cluster.Doubt{Code: cluster.DoubtMalformed, Kind: kind})
	}
	var sentences []string
	for key, err := range reading.Malformed {
		sentences = append(sentences, fmt.Sprintf("%s was left out: %v.", key, err))
	}
	slices.Sort(sentences)
	if more := len(sentences) - shown; more > 0 {
		sentences = append(sentences[:shown], text.Count(more, "other object")+" could not be decoded either.")
	}
	origin.Warn(cluster.WarnMalformed, sentences...)
}

func resourcesOf(kinds []cluster.Kind) string {
	return text.List(lists.Map(kinds, func(kind cluster.Kind) string {
		info, _ := kind.Info()
		if kind == cluster.KindVolcanoJob { // It shares its plural with a kind of Kubernetes.
			return info.GroupVersionResource().GroupResource().String()
		}
		return info.Resource
	}), 4)
}
