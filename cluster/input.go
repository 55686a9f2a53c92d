package cluster

import (
	"cmp"
	"slices"
	"time"
)

// Input is everything a session depends on. Equal inputs give equal
// decisions and events.
type Input struct {
	Cluster *Cluster  `json:"-"`
	Setup   Setup     `json:"setup"`
	Now     time.Time `json:"now"`
	// Seed picks among equally good nodes. With 0, the first by name wins.
	Seed uint64 `json:"seed,omitempty"`
	// CutOffs are the script runs that a recorded session cut short. They
	// depend on timing, so a replay takes them as given.
	CutOffs []CutOff `json:"cutOffs,omitempty"`
	// Follow is what Volcano went on to do with this cluster, as its shadow saw.
	// The session gives a pod Volcano's node wherever that passes, and starts from
	// its victims, so that each later step meets the state that Volcano's did.
	Follow []Move `json:"follow,omitempty"`
}

// Move is a pod, as "namespace/name", that was bound to a node or evicted from it.
type Move struct {
	Pod     string `json:"pod"`
	Node    string `json:"node"`
	Evicted bool   `json:"evicted,omitempty"`
	// Tie marks a move that was the session's own, and only settles a tie. A seed
	// draws by a pod's name, so a redacted input needs it.
	Tie bool `json:"tie,omitempty"`
}

// CutOff names a run of a scoring script that was stopped.
type CutOff struct {
	Script string `json:"script"`
	// Run counts the session's runs of this script, from 0.
	Run    int    `json:"run"`
	Reason string `json:"reason"`
}

// Setup is how the scheduler was started. Its zero value is Volcano as the
// Helm chart installs it.
type Setup struct {
	// Config is the text of the scheduler's configuration file; empty means
	// the Helm chart's default.
	Config string `json:"config,omitempty"`
	// ConfigMap is the object that Config came from, if any.
	ConfigMap Key `json:"configMap,omitzero"`
	// ConfigFile is the file that Config came from, if any.
	ConfigFile string `json:"configFile,omitempty"`
	// Behavior is empty unless somebody chose it.
	Behavior Behavior `json:"behavior,omitempty"`
	// BehaviorAssumed is set in a file if [Setup.Stored] named the behaviour.
	BehaviorAssumed bool `json:"behaviorAssumed,omitempty"`
	// Safeguards are set for vcdebug-scheduler, and empty for Volcano.
	Safeguards Safeguards `json:"safeguards,omitzero"`
	// Unlimited lifts the limits on resource names and affinity terms that keep
	// one pod from holding up a session. A trace recorded without them sets it.
	Unlimited bool `json:"unlimited,omitempty"`
	// Uncorrected keeps the order of reclaim's queues, and the other harmless rules,
	// in which the first release departed from Volcano unawares. Its traces set it.
	Uncorrected bool `json:"uncorrected,omitempty"`
	// ArbiterWeight, if set, is the default of arbiter.weight that the session's release had.
	ArbiterWeight int `json:"arbiterWeight,omitempty"`

	// The rest mirror vc-scheduler's flags; empty means the flag's default.
	SchedulerNames      []string `json:"schedulerNames,omitempty"`
	DefaultQueue        string   `json:"defaultQueue,omitempty"`
	NodeSelector        []string `json:"nodeSelector,omitempty"`
	NoPriorityClasses   bool     `json:"noPriorityClasses,omitempty"`
	IgnoredProvisioners []string `json:"ignoredProvisioners,omitempty"`
}

// ConfigKey is the ConfigMap key that holds the scheduler's configuration.
const ConfigKey = "volcano-scheduler.conf"

// Schedules reports whether pods that name this scheduler are its to place.
func (s Setup) Schedules(schedulerName string) bool {
	if len(s.SchedulerNames) == 0 {
		return schedulerName == "volcano" || schedulerName != "" && schedulerName == otherPrograms[s.Behavior].schedulerName
	}
	return slices.Contains(s.SchedulerNames, schedulerName)
}

// QueueOr returns the queue of a PodGroup whose spec names the given one.
func (s Setup) QueueOr(named string) string { return cmp.Or(named, s.DefaultQueue, DefaultQueue) }

// AssumesConfig reports whether the Helm chart's configuration stands in for one that was not found.
func (s Setup) AssumesConfig() bool { return s.Config == "" && !otherPrograms[s.Behavior].noConfigFile }

// Behavior names the rules that a session follows; package profile says what
// they are. Empty means [Volcano115] for good, since released traces hold it.
type Behavior string

// The behaviours.
const (
	Volcano115 Behavior = "volcano-1.15"
	KubeBatch  Behavior = "kube-batch"
)

// otherPrograms says how those that are no release of Volcano are installed.
var otherPrograms = map[Behavior]struct {
	schedulerName string
	noConfigFile  bool
}{KubeBatch: {schedulerName: "kube-batch", noConfigFile: true}}

// Stored returns the setup as a snapshot or a trace holds it: with its
// configuration trimmed, and its behaviour named even if nobody chose it.
func (s Setup) Stored() Setup {
	s.Config = TrimConfig(s.Config)
	if s.Behavior == "" {
		s.Behavior, s.BehaviorAssumed = Volcano115, true
	}
	return s
}

// Opened takes back the name that [Setup.Stored] filled in, since only a
// choice of behaviour settles the doubt about a cluster's release.
func (s Setup) Opened() Setup {
	if s.BehaviorAssumed && s.Behavior == Volcano115 {
		s.Behavior, s.BehaviorAssumed = "", false
	}
	return s
}

// Safeguards are the ways in which a session departs from Volcano so as to do
// no harm. A session that predicts Volcano has none. Each is a field of its
// own, so that a trace replays with just those that its scheduler had.
type Safeguards struct {
	// HoldUnmodelled leaves jobs pending that use a field not implemented,
	// rather than scheduling them as if they did not.
	HoldUnmodelled bool `json:"holdUnmodelled,omitempty"`
	// AllAntiAffinity heeds the required anti-affinity of the pods that Volcano
	// overlooks: those placed in the same session, and those on nodes that
	// NodeSelector leaves out.
	AllAntiAffinity bool `json:"allAntiAffinity,omitempty"`
	// FirmBinds binds a pod only where it fits with evicted pods still there,
	// and without pods that were merely promised a place. Otherwise it is pipelined.
	FirmBinds bool `json:"firmBinds,omitempty"`
	// MigratedVolumes counts in-tree EBS, GCE and Azure disks against the attach
	// limit of the CSI driver that serves them, as Kubernetes does.
	MigratedVolumes bool `json:"migratedVolumes,omitempty"`
	// UsefulEvictions evicts only if the node's rules and the queue's limits
	// then take the pod that the room is for.
	UsefulEvictions bool `json:"usefulEvictions,omitempty"`
	// ProtectedPods lets conformance, pdb and cdp spare a pod whichever tier
	// offers it, and counts a session's evictions against their budgets.
	ProtectedPods bool `json:"protectedPods,omitempty"`
	// SoundRules tests and scores a node by every configured rule and on the pods
	// that it has at that moment, of which Volcano can lose track.
	SoundRules bool `json:"soundRules,omitempty"`
}

// AllSafeguards returns those of a scheduler that acts on a cluster.
func AllSafeguards() Safeguards {
	return Safeguards{
		HoldUnmodelled: true, AllAntiAffinity: true, FirmBinds: true, MigratedVolumes: true,
		UsefulEvictions: true, ProtectedPods: true, SoundRules: true,
	}
}
