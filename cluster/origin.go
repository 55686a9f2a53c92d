package cluster

import (
	"strings"
	"time"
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

// Rerun returns the origin of a session that is run here on this one's input,
// keeping what its kind implied.
func (o Origin) Rerun(setup Setup) Origin {
	o.Doubts = o.DoubtsUnder(setup)
	if (o.Kind == FromScheduler || o.Kind == FromShadow) && !strings.HasPrefix(o.Version, ourName) {
		o.Version = strings.TrimSpace(ourName + " " + o.Version)
	}
	o.Kind = FromSnapshot
	return o
}
