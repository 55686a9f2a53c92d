package cluster

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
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
	// Unsought lists the operators' kinds that were not read, and that the cluster may well not serve.
	// A file stores only that they are not among those read.
	Unsought []Kind `json:"-"`
	// HandWritten is set if no object came from an API server, so that a kind
	// in Unread is more likely not to exist than to have been left out.
	HandWritten bool `json:"handWritten,omitempty"`
	// Manifests is set if the files hold workloads to submit, and no cluster.
	Manifests bool `json:"manifests,omitempty"`
	// Written lists the workloads that a person's manifests hold. It is about one command's files, and is not stored.
	Written []Key `json:"-"`
	// Applied names the manifests that a live cluster or a snapshot was taken to have been given.
	Applied string `json:"applied,omitempty"`
	// WhatIf is set for a simulation of an input that was changed on purpose.
	WhatIf WhatIf `json:"whatIf,omitzero"`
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

// WhatIf says how a simulation departs from what was read.
type WhatIf struct {
	// Session is the session whose input was changed, or 0 if it had no number.
	Session uint64 `json:"session,omitempty"`
	// Changes holds a clause for each, such as "drain gpu-1".
	Changes []string `json:"changes,omitempty"`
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

// StoredOrigin is an origin as a snapshot or a trace holds it.
type StoredOrigin struct {
	Origin
	// Read lists the kinds that the writer knew and did not count as unread.
	Read []Kind `json:"read"`
}

// Stored returns o for writing.
func (o Origin) Stored() StoredOrigin {
	return StoredOrigin{o, slices.Concat(kindsExcept(o.Unread), describedExcept(nil, slices.Concat(o.Unread, o.Unsought)))}
}

// Opened returns the origin that was stored. The kinds that its writer did not
// know count as unread.
func (s StoredOrigin) Opened() Origin {
	if s.Read == nil {
		s.Read = firstKinds
	}
	s.Unread = slices.Concat(s.Unread, kindsExcept(slices.Concat(s.Read, s.Unread)))
	s.Unsought = describedExcept(nil, slices.Concat(s.Read, s.Unread))
	return s.Origin
}

// Showing returns o with those unsought kinds as unread that c shows the cluster to
// have: it holds the metadata of such a workload, or a PodGroup that one owns.
func (o Origin) Showing(c *Cluster) Origin {
	if len(o.Unsought) == 0 || o.HandWritten {
		return o
	}
	shown := sets.New(c.Kinds()...)
	for group := range c.PodGroups().All() {
		for _, ref := range group.OwnerReferences {
			shown.Insert(KindFor(ref.APIVersion, ref.Kind))
		}
	}
	o.Unread = slices.Concat(o.Unread, lists.Filter(o.Unsought, shown.Has))
	o.Unsought = lists.Filter(o.Unsought, func(kind Kind) bool { return !shown.Has(kind) })
	return o
}

func describedExcept(user custom.Descriptions, others []Kind) []Kind {
	return lists.Filter(DescribedKinds(user), func(kind Kind) bool { return !slices.Contains(others, kind) })
}

func kindsExcept(others []Kind) []Kind {
	kinds := []Kind{}
	for _, info := range knownKinds {
		if !slices.Contains(others, info.Kind) {
			kinds = append(kinds, info.Kind)
		}
	}
	return kinds
}

// firstKinds are those known to the release whose files do not list the kinds read.
var firstKinds = []Kind{
	KindNode, KindPod, KindQueue, KindPodGroup, KindVolcanoJob, KindConfigMap, KindPriorityClass, KindNamespace,
	KindResourceQuota, KindEvent, KindVolume, KindClaim, KindStorageClass, KindCSINode, KindDisruptionBudget, KindDeployment,
	KindReplicaSet, KindStatefulSet, KindBatchJob, KindService, KindReplicationController, KindNodeMetrics, KindScore, KindIndicant,
}

// ofSnapshot returns the origin of a snapshot that was saved with this one,
// with the fields that the first snapshots had only in words.
func (s StoredOrigin) ofSnapshot(setup Setup) Origin {
	o := s.Opened()
	// The name of a live cluster is its context, unless it had none or was redacted.
	if o.Context == "" && o.Kind == FromCluster && o.Name != "redacted" && !serverAddress.MatchString(o.Name) {
		o.Context = o.Name
	}
	for _, saved := range savedWarnings {
		says := func(warning string) bool { return strings.Contains(warning, saved.words) }
		if s.Read == nil && s.Doubts == nil && slices.ContainsFunc(o.WarningTexts, says) {
			o.Doubts = append(o.Doubts, saved.doubt)
		}
	}
	return o.Rerun(setup)
}

// serverAddress matches a URL, or a host and port.
var serverAddress = regexp.MustCompile(`://|^[^/]*:\d+$`)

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
