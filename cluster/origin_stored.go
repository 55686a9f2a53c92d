package cluster

import (
	"regexp"
	"slices"
	"strings"
)

// StoredOrigin is an origin as a snapshot or a trace holds it.
type StoredOrigin struct {
	Origin
	// Read lists the kinds that the writer knew and did not count as unread.
	Read []Kind `json:"read"`
}

// Stored returns o for writing.
func (o Origin) Stored() StoredOrigin {
	return StoredOrigin{o, kindsExcept(o.Unread)}
}

// Opened returns the origin that was stored. The kinds that its writer did not
// know count as unread.
func (s StoredOrigin) Opened() Origin {
	if s.Read == nil {
		s.Read = firstKinds
	}
	s.Unread = slices.Concat(s.Unread, kindsExcept(slices.Concat(s.Read, s.Unread)))
	return s.Origin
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
