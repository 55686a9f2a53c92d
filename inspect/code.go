package inspect

// Code names a cause. Scripts may rely on the values.
type Code string

// Causes that keep a job from a session, or a gang from being tried.
const (
	PodGroupMissing  Code = "PodGroupMissing"
	OtherScheduler   Code = "OtherScheduler"
	QueueMissing     Code = "QueueMissing"
	QueueNotOpen     Code = "QueueNotOpen"
	QueueTreeInvalid Code = "QueueTreeInvalid"
	AdmissionRefused Code = "AdmissionRefused"
	PodsMissing      Code = "PodsMissing"
	SchedulingGated  Code = "SchedulingGated"
	ActionDisabled   Code = "ActionDisabled"
	ActionOrder      Code = "ActionOrder"
)

// Causes that are a limit on a sum.
const (
	ClusterOvercommitted Code = "ClusterOvercommitted"
	NamespaceQuota       Code = "NamespaceQuota"
	QueueCapability      Code = "QueueCapability"
	QueueShare           Code = "QueueShare"
	QueueOverused        Code = "QueueOverused"
)

// Causes that are a lack of room on the nodes a pod selects.
const (
	ResourceNotOffered    Code = "ResourceNotOffered"
	PodTooLarge           Code = "PodTooLarge"
	Fragmentation         Code = "Fragmentation"
	InsufficientResources Code = "InsufficientResources"
	PlacementOrder        Code = "PlacementOrder"
)

// Causes that are a rule about nodes.
const (
	NodeSelector      Code = "NodeSelector"
	NodeTaint         Code = "NodeTaint"
	NodeUnschedulable Code = "NodeUnschedulable"
	NodePressure      Code = "NodePressure"
	NodeLoad          Code = "NodeLoad"
	NodeGroup         Code = "NodeGroup"
	HostPort          Code = "HostPort"
	PodAffinity       Code = "PodAffinity"
	TopologySpread    Code = "TopologySpread"
	Volume            Code = "Volume"
)

// Causes that say why no room is made by eviction.
const (
	EvictionDisabled Code = "EvictionDisabled"
	EvictionBlocked  Code = "EvictionBlocked"
)

// Causes that come after the scheduler's decision, or put it in doubt.
const (
	WaitingForRelease   Code = "WaitingForRelease"
	BindFailed          Code = "BindFailed"
	PodsNotStarting     Code = "PodsNotStarting"
	SchedulerNotRunning Code = "SchedulerNotRunning"
	NotModelled         Code = "NotModelled"
)

// State is where a job or a pod stands.
type State string

// The states.
const (
	// Pending means that the job, or some pod of it, cannot be placed now.
	Pending State = "Pending"
	// Schedulable means that it waits, but nothing blocks it.
	Schedulable State = "Schedulable"
	// Starting means bound, but not running.
	Starting  State = "Starting"
	Running   State = "Running"
	Completed State = "Completed"
	Failed    State = "Failed"
	Suspended State = "Suspended"
	// Idle means that a CronJob is between runs, and has no Job to judge.
	Idle State = "Idle"
	// Unknown means that too little could be read.
	Unknown State = "Unknown"
)

// Healthy reports whether s is Schedulable, Running or Completed.
func (s State) Healthy() bool { return s == Schedulable || s == Running || s == Completed }

// Stage is a step on a job's way to running.
type Stage string

// The stages, in order.
const (
	// StagePodGroup asks whether the scheduler sees the job at all.
	StagePodGroup Stage = "podgroup"
	// StageQueue asks whether its queue exists and takes work.
	StageQueue Stage = "queue"
	// StageEnqueue is the vote on admitting the job.
	StageEnqueue Stage = "enqueue"
	// StagePods asks whether enough pods exist and may be tried.
	StagePods Stage = "pods"
	// StageShare is the queue's test of each pod.
	StageShare    Stage = "share"
	StageNodes    Stage = "nodes"
	StageEviction Stage = "eviction"
	StageBind     Stage = "bind"
	StageStart    Stage = "start"
	// StageModel holds what a re-run cannot reproduce.
	StageModel Stage = "model"
)

// Status is how a job fared at a stage.
type Status string

// The statuses.
const (
	Passed     Status = "passed"
	Blocked    Status = "blocked"
	NotReached Status = "notReached"
	Uncertain  Status = "uncertain"
)

// Prospect says whether something would help a job.
type Prospect string

// The prospects. The zero value means that it cannot be told.
const (
	Helps   Prospect = "yes"
	MayHelp Prospect = "maybe"
	NoHelp  Prospect = "no"
)
