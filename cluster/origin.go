package cluster

import (
	"regexp"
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
	SchedulerDown string   `json:"schedulerDown,omitempty"`
	Warnings      []string `json:"warnings,omitempty"`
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
