package inspect

import (
	"slices"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
)

// Source says where an answer's facts came from.
type Source struct {
	// Origin has in Doubts all that is in doubt, whether or not it bears on the answer.
	cluster.Origin
	// Rerun is set if the session was run here, to stand for another scheduler's.
	Rerun bool `json:"rerun"`
	// Session is the recorded session's ID, or 0 for a re-run.
	Session uint64    `json:"session,omitempty"`
	Time    time.Time `json:"time,omitzero"`
	// AssumedConfig is set if no scheduler configuration was found, and the
	// Helm chart's stood in.
	AssumedConfig bool `json:"assumedConfig,omitempty"`
}

// SourceOf describes a session with this input and origin.
func SourceOf(in cluster.Input, origin cluster.Origin) Source {
	s := Source{Origin: origin, Rerun: !origin.Kind.Recorded(), Time: in.Now}
	s.AssumedConfig = s.Rerun && in.Setup.AssumesConfig()
	s.Doubts = origin.DoubtsUnder(in.Setup)
	aboutMetrics := func(d cluster.Doubt) bool { return d.Kind == cluster.KindNodeMetrics }
	saved := origin.Kind == cluster.FromFiles || origin.Kind == cluster.FromSnapshot
	unsaved := saved && !origin.HandWritten && in.Cluster.NodeMetrics().Len() == 0
	if !unsaved && !slices.ContainsFunc(s.Doubts, aboutMetrics) {
		return s
	}
	config, err := scheduler.ParseConfig(in.Setup)
	if err != nil || !config.Reads(cluster.KindNodeMetrics) {
		s.Doubts = slices.DeleteFunc(s.Doubts, aboutMetrics)
		return s
	}
	// Without a type, Volcano measures nothing, and vcdebug-scheduler asks metrics-server.
	measures := config.Metrics.Type != "" || strings.HasPrefix(origin.Version, "vcdebug")
	if measures && unsaved && !s.doubtsKind(cluster.KindNodeMetrics) {
		s.Doubts = append(s.Doubts, cluster.Doubt{Code: cluster.DoubtUnread, Kind: cluster.KindNodeMetrics})
	}
	return s
}

func (s Source) doubts(code cluster.DoubtCode) bool {
	return slices.ContainsFunc(s.Doubts, func(d cluster.Doubt) bool { return d.Code == code })
}

func (s Source) doubtsKind(kind cluster.Kind) bool {
	return slices.ContainsFunc(s.Doubts, func(d cluster.Doubt) bool { return d.Kind == kind && d.AboutObjects() })
}

// Caveats says what is assumed or in doubt about a whole session, and what
// would settle it.
func (s Source) Caveats() []string {
	var notes []string
	if s.AssumedConfig && !s.doubts(cluster.DoubtConfiguration) {
		notes = append(notes, "No scheduler configuration was found, so the Helm chart's default is assumed.")
	}
	return append(notes, s.notesOn(lists.Filter(s.Doubts, cluster.Doubt.AboutAll))...)
}

func (s Source) notesOn(doubts []cluster.Doubt) []string {
	return lists.Map(s.Explain(doubts), func(why string) string { return "The answer is in doubt: " + why })
}

// Explain words doubts, each as a clause and then a sentence that says what
// would settle it. Those with one remedy are joined.
func (s Source) Explain(doubts []cluster.Doubt) []string {
	var remedies []string
	reasons := map[string][]string{}
	for _, doubt := range doubts {
		remedy, reason := remedyFor(doubt, s.Origin), doubt.Reason()
		if doubt.Code == cluster.DoubtConfiguration && s.AssumedConfig {
			reason += ", so the Helm chart's default is assumed"
		}
		if reasons[remedy] == nil {
			remedies = append(remedies, remedy)
		}
		reasons[remedy] = append(reasons[remedy], reason)
	}
	return lists.Map(remedies, func(remedy string) string { return strings.Join(reasons[remedy], "; ") + ". " + remedy })
}

// doubtsWith returns the source's doubts, and one for each of the kinds that is unread.
func (in *Inspector) doubtsWith(kinds ...cluster.Kind) []cluster.Doubt {
	source := in.source()
	doubts := slices.Clip(source.Doubts)
	for _, kind := range kinds {
		if in.IsUnread(kind) && !source.doubtsKind(kind) {
			doubts = append(doubts, cluster.Doubt{Code: cluster.DoubtUnread, Kind: kind})
		}
	}
	return doubts
}

// Unlisted returns why [Inspector.Waiting] may lack jobs of a namespace, or of
// any if that is empty.
func (in *Inspector) Unlisted(namespace string) []cluster.Doubt {
	listed := []cluster.Kind{cluster.KindPod, cluster.KindPodGroup, cluster.KindVolcanoJob}
	listed = append(listed, lists.Filter(in.session.Origin.Unread, cluster.Kind.MayBeWorkload)...)
	return lists.Filter(in.doubtsWith(listed...), func(d cluster.Doubt) bool {
		confined := d.Code == cluster.DoubtUnread || d.Code == cluster.DoubtOneNamespace
		covered := confined && namespace != "" && namespace == d.Subject
		return d.AboutObjects() && !covered && (d.Kind == "" || d.Kind.MayBeWorkload() || slices.Contains(listed, d.Kind)) &&
			!in.servedButUnused(d.Kind, namespace)
	})
}

// servedButUnused reports whether a kind is Volcano's CronJob or JobFlow, and owns no Job of a namespace, or of
// any if that is empty. Volcano installs both, so that a cluster serves them is no sign that it has any.
func (in *Inspector) servedButUnused(kind cluster.Kind, namespace string) bool {
	if !kind.MakesVolcanoJobs() {
		return false
	}
	for job := range in.cluster.VolcanoJobs().All() {
		if owner, _ := cluster.NamedOwner(job); owner.Kind == kind && (namespace == "" || job.Namespace == namespace) {
			return false
		}
	}
	return true
}
