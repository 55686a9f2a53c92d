package cluster

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	semver "k8s.io/apimachinery/pkg/util/version"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/internal/version"
)

// Doubt is a way in which an input may differ from what the cluster's scheduler has.
type Doubt struct {
	Code DoubtCode `json:"code"`
	// Kind is set if the doubt is only about the objects of one kind.
	Kind Kind `json:"kind,omitempty"`
	// Subject is what the code says it is, or empty if that is not known.
	Subject string `json:"subject,omitempty"`
}

// DoubtCode says what is in doubt. Snapshots and traces store it.
type DoubtCode string

// The doubts about the scheduler.
const (
	// DoubtConfiguration: the one in force was not read. The subject is its ConfigMap.
	DoubtConfiguration DoubtCode = "Configuration"
	// DoubtStaleConfiguration: the subject, a ConfigMap, may have changed since the scheduler read it.
	DoubtStaleConfiguration DoubtCode = "StaleConfiguration"
	// DoubtRelease: the subject is a release of Volcano whose rules are not modelled.
	DoubtRelease DoubtCode = "Release"
	// DoubtSetting: the scheduler was started with the subject, which is not modelled.
	DoubtSetting DoubtCode = "Setting"
	// DoubtShadow: a shadow is not set up like the scheduler that it watches.
	DoubtShadow DoubtCode = "Shadow"
)

// The doubts about the objects.
const (
	// DoubtUnread: the kind was not read, or only in the namespace that is the subject.
	DoubtUnread DoubtCode = "Unread"
	// DoubtUnavailable: the API server failed to list an operator's kind.
	DoubtUnavailable DoubtCode = "Unavailable"
	// DoubtOneNamespace: all pods are in the subject, so other namespaces may have been left out.
	DoubtOneNamespace DoubtCode = "OneNamespace"
	// DoubtPaged: a list is one page of a longer one.
	DoubtPaged DoubtCode = "Paged"
	// DoubtMalformed: an object that could not be decoded was left out.
	DoubtMalformed DoubtCode = "Malformed"
	// DoubtOutOfDate: the session stands for the present, which has moved on.
	DoubtOutOfDate DoubtCode = "OutOfDate"
	// DoubtSkipped: a later release recorded what this one cannot read.
	DoubtSkipped DoubtCode = "Skipped"
)

// AboutObjects reports whether objects may be missing or old, rather than the
// scheduler be another.
func (d Doubt) AboutObjects() bool {
	return !slices.Contains([]DoubtCode{DoubtConfiguration, DoubtStaleConfiguration, DoubtRelease, DoubtSetting, DoubtShadow}, d.Code)
}

// AboutAll reports whether the doubt bears on every job, whatever its pods use.
func (d Doubt) AboutAll() bool {
	return slices.Contains([]Kind{"", KindNode, KindPod, KindPodGroup, KindQueue, KindNodeMetrics}, d.Kind)
}

// Reason words the doubt as a clause. It quotes names as they are.
func (d Doubt) Reason() string {
	either := func(without, with string) string {
		if d.Subject == "" {
			return without
		}
		return fmt.Sprintf(with, d.Subject)
	}
	objects := d.Kind.plural()
	switch d.Code {
	case DoubtConfiguration:
		return either("the scheduler's configuration is not known", "the scheduler's configuration, ConfigMap %s, was not read")
	case DoubtStaleConfiguration:
		return "the scheduler mounts " + either("its ConfigMap", "ConfigMap %s") + " by subPath, so it may run an older configuration"
	case DoubtRelease:
		return either("the release of Volcano is not known", "the cluster runs Volcano %s") + ", and the re-run follows " + modelled.String()
	case DoubtSetting:
		return "the scheduler runs with " + cmp.Or(d.Subject, "a setting") + ", which is not modelled"
	case DoubtShadow:
		return "the shadow may not have the configuration and flags of the cluster's scheduler"
	case DoubtUnread:
		return objects + either(" were not read", " were read only in the namespace %s, so what others hold is missing")
	case DoubtUnavailable:
		return "the API server failed to list " + objects
	case DoubtOneNamespace:
		return "every pod is in " + either("one namespace", "the namespace %s") + ", so what others hold may be missing"
	case DoubtPaged:
		return "a list of " + objects + " is one page of a longer one"
	case DoubtMalformed:
		return "some " + objects + " could not be decoded"
	case DoubtOutOfDate:
		return "the session may be out of date"
	case DoubtSkipped:
		return "a later release recorded more of the session than this one reads"
	}
	return "a newer vcdebug recorded the doubt " + string(d.Code)
}

// Remedy is a sentence that says what would settle the doubt.
func (d Doubt) Remedy(from Origin) string {
	switch d.Code {
	case DoubtConfiguration:
		return "Pass the one in force with --scheduler-conf."
	case DoubtStaleConfiguration:
		return "Restart the scheduler, or pass the one in force with --scheduler-conf."
	case DoubtRelease:
		return fmt.Sprintf("If it decides as %s does, pass --behavior %s.", modelled, Volcano115)
	case DoubtSetting:
		return `Only the scheduler itself can tell; "attach --pid" reads its decisions.`
	case DoubtShadow, DoubtOutOfDate:
		return "Ask the cluster itself, with --rerun."
	case DoubtUnread:
		return d.howToRead(from)
	case DoubtUnavailable:
		return `See why with "kubectl get"; an operator's conversion webhook may be down.`
	case DoubtOneNamespace:
		return `Save the cluster again with -A, or with "kubectl vcdebug snapshot".`
	case DoubtPaged:
		return "Save the whole list, as kubectl get does."
	case DoubtMalformed:
		return "Repair or delete them."
	}
	return "Upgrade vcdebug."
}

// plural names the objects of a kind, or of any, in a sentence.
func (k Kind) plural() string {
	switch k {
	case "":
		return "objects"
	case KindNode, KindPod, KindQueue:
		return strings.ToLower(k.Name()) + "s"
	case KindVolcanoJob:
		return "Volcano Jobs"
	case KindNodeMetrics:
		return "the nodes' metrics"
	}
	return text.Plural(k.Name())
}

func (d Doubt) howToRead(from Origin) string {
	info, known := d.Kind.Info()
	switch {
	case d.Kind == KindNodeMetrics:
		return `Add the output of "kubectl get nodes.metrics.k8s.io -o yaml" to a dump or a snapshot, with another -f.`
	case from.Kind == FromCluster:
		return "Ask for the right to list them in the whole cluster."
	case d.Subject != "" || from.Namespace != "":
		return "Ask someone who may list them in the whole cluster for a snapshot."
	case !known && (from.Kind == FromFiles || from.Kind == FromSnapshot):
		return fmt.Sprintf(`Add the output of "kubectl get %s -A -o yaml" with another -f.`, text.Quote(strings.ToLower(string(d.Kind))))
	case known && (from.Kind == FromFiles || from.Kind == FromSnapshot):
		// Only the API server's own list can show that there are none.
		root := "/api"
		if strings.Contains(info.APIVersion, "/") {
			root = "/apis"
		}
		return fmt.Sprintf(`Add the output of "kubectl get --raw %s" with another -f.`, path.Join(root, info.APIVersion, info.Resource))
	}
	return "Ask the cluster itself, with --rerun."
}

var modelled = semver.MustParseMajorMinor(version.Volcano)

// SchedulerDoubts returns the doubts about a scheduler of the given version,
// which may be empty, that was started with settings that are not modelled.
func SchedulerDoubts(tag string, settings []string) []Doubt {
	var doubts []Doubt
	switch release, err := semver.ParseMajorMinor(tag); {
	case strings.HasPrefix(tag, "vcdebug"):
	case err != nil:
		doubts = append(doubts, Doubt{Code: DoubtRelease})
	case !release.EqualTo(modelled):
		doubts = append(doubts, Doubt{Code: DoubtRelease, Subject: tag})
	}
	for _, setting := range settings {
		doubt := Doubt{Code: DoubtSetting, Subject: setting}
		if setting == csiStorage {
			doubt.Kind = KindClaim
		}
		doubts = append(doubts, doubt)
	}
	return doubts
}

// DoubtsUnder returns all that is in doubt when the input is run with a setup:
// Doubts and those that the other fields imply, less those that a configuration
// or a behaviour of the user's choice has settled.
func (o Origin) DoubtsUnder(setup Setup) []Doubt {
	doubts := withNew(o.Doubts, o.implied(setup)...)
	if o.Kind.Recorded() {
		return doubts
	}
	return slices.DeleteFunc(doubts, func(d Doubt) bool {
		aboutConfig := d.Code == DoubtConfiguration || d.Code == DoubtStaleConfiguration
		return aboutConfig && setup.ConfigFile != "" || d.Code == DoubtRelease && setup.Behavior != ""
	})
}

func (o Origin) implied(setup Setup) []Doubt {
	var doubts []Doubt
	if o.Kind != "" && !o.Kind.Recorded() && !o.HandWritten && setup.AssumesConfig() {
		doubts = append(doubts, Doubt{Code: DoubtConfiguration})
	}
	if o.Version != "" && o.Kind != FromScheduler && o.Kind != FromShadow {
		// Volcano's own binaries tell only their commit, and a capture is checked against a re-run.
		doubts = append(doubts, slices.DeleteFunc(SchedulerDoubts(o.Version, nil), func(d Doubt) bool {
			return d.Subject == "" && (o.Kind == FromProcess || o.HandWritten)
		})...)
	}
	if o.Namespace != "" {
		doubts = append(doubts, Doubt{Code: DoubtUnread, Kind: KindPod, Subject: o.Namespace})
	}
	// Files do not show whether a kind was left out or has no objects.
	if !o.HandWritten && (o.Kind == FromCluster || o.Kind.Recorded()) {
		for _, kind := range o.Unread {
			if !slices.Contains(o.Doubts, Doubt{Code: DoubtUnavailable, Kind: kind}) {
				doubts = append(doubts, Doubt{Code: DoubtUnread, Kind: kind})
			}
		}
	}
	return doubts
}

// withNew returns a copy of doubts with those others that it has nothing like.
func withNew(doubts []Doubt, others ...Doubt) []Doubt {
	doubts = slices.Clone(doubts)
	for _, other := range others {
		if !slices.ContainsFunc(doubts, func(d Doubt) bool { return d.Code == other.Code && d.Kind == other.Kind }) {
			doubts = append(doubts, other)
		}
	}
	return doubts
}

// Anonymous returns the doubts without the names in them.
func Anonymous(doubts []Doubt) []Doubt {
	return withNew(nil, lists.Map(doubts, func(d Doubt) Doubt { return Doubt{Code: d.Code, Kind: d.Kind} })...)
}

func without(doubts []Doubt, codes ...DoubtCode) []Doubt {
	return slices.DeleteFunc(doubts, func(d Doubt) bool { return slices.Contains(codes, d.Code) })
}
