package cluster

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/internal/schedulerpod"
)

// Origin says where an input came from and what it lacks. It has no effect
// on a session.
type Origin struct {
	Kind OriginKind `json:"kind"`
	// Name is the paths, the kubeconfig context or the scheduler's identity.
	Name string `json:"name,omitempty"`
	// Context is the kubeconfig context that the objects were read from, if known.
	Context string `json:"context,omitempty"`
	// Version is the version of the cluster's scheduler, if known.
	Version string    `json:"version,omitempty"`
	TakenAt time.Time `json:"takenAt,omitzero"`
	// Unread lists the kinds that were absent or forbidden.
	Unread []Kind `json:"unread,omitempty"`
	// HandWritten is set if no object came from an API server, so that a kind
	// in Unread is more likely not to exist than to have been left out.
	HandWritten bool `json:"handWritten,omitempty"`
	// Namespace is set if namespaced kinds could be read only there.
	Namespace string `json:"namespace,omitempty"`
	// SchedulerDown, if set, says how the cluster's scheduler was seen not to run.
	SchedulerDown string `json:"schedulerDown,omitempty"`
	// RestartToReload, if set, is the scheduler's workload, or else its pod. It
	// sees a change of its ConfigMap only once restarted.
	RestartToReload Key `json:"restartToReload,omitzero"`
	// Doubts holds those that were raised while reading; [Origin.DoubtsUnder] has all.
	Doubts []Doubt `json:"doubts,omitempty"`
	Warnings
}

// OriginKind is the way an input was obtained.
type OriginKind string

// The origins. The first three are re-run locally; the rest were recorded.
const (
	FromFiles     OriginKind = "files"
	FromSnapshot  OriginKind = "snapshot"
	FromCluster   OriginKind = "cluster"
	FromScheduler OriginKind = "scheduler"
	FromShadow    OriginKind = "shadow"
	FromProcess   OriginKind = "process"
)

// Recorded reports whether sessions of this origin ran in a scheduler, and not here.
func (k OriginKind) Recorded() bool { return k == FromScheduler || k == FromShadow || k == FromProcess }

// restored returns the origin of a snapshot that was saved with this one.
func (o Origin) restored(setup Setup) Origin {
	o.Context = o.savedContext()
	if len(o.Doubts) == 0 {
		o.Doubts = doubtsIn(o.Warnings.Texts)
	}
	return o.Rerun(setup)
}

// Rerun returns the origin of a session that is run here on this one's input,
// keeping what its kind implied.
func (o Origin) Rerun(setup Setup) Origin {
	o.Doubts = o.DoubtsUnder(setup)
	if (o.Kind == FromScheduler || o.Kind == FromShadow) && !strings.HasPrefix(o.Version, schedulerpod.OurName) {
		o.Version = strings.TrimSpace(schedulerpod.OurName + " " + o.Version)
	}
	o.Kind = FromSnapshot
	return o
}

// savedWarnings are how snapshots without the field doubts recorded them.
var savedWarnings = []struct {
	words string
	doubt Doubt
}{
	{"holds another; choose with --scheduler-conf", Doubt{Code: DoubtConfiguration}},
	{"The scheduler's image does not tell its version", Doubt{Code: DoubtRelease}},
	{"You may not read the scheduler's Deployment", Doubt{Code: DoubtRelease}},
	{"which the re-run does not model", Doubt{Code: DoubtSetting}},
	{"if they were saved without -A", Doubt{Code: DoubtOneNamespace, Kind: KindPod}},
	{"is one page of a longer list, so", Doubt{Code: DoubtPaged}},
	{" was left out: ", Doubt{Code: DoubtMalformed}},
}

func doubtsIn(warnings []string) []Doubt {
	var doubts []Doubt
	for _, saved := range savedWarnings {
		if slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, saved.words) }) {
			doubts = append(doubts, saved.doubt)
		}
	}
	return doubts
}

// serverAddress matches a URL, or a host and port.
var serverAddress = regexp.MustCompile(`://|^[^/]*:\d+$`)

// savedContext returns the context of a snapshot's origin. Those without the
// field have it as the name of a live cluster, unless that is a server's
// address or was redacted.
func (o Origin) savedContext() string {
	if o.Context == "" && o.Kind == FromCluster && o.Name != "redacted" && !serverAddress.MatchString(o.Name) {
		return o.Name
	}
	return o.Context
}
