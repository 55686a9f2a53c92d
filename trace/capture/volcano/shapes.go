package volcano

import (
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// The types here name the fields of Volcano's types that are read. One of
// Volcano's may have several, so that each stop reads only what it needs.

type schedulerState struct {
	Cache         peek.Value
	SchedulerConf string
	Actions       []peek.Value
	MetricsConf   map[string]string
}

type schedulerCache struct {
	DefaultQueue           string
	SchedulerNames         []string
	NodeSelectorLabels     map[string]struct{}
	IgnoredCSIProvisioners map[string]struct{}
	// These change while the scheduler runs, so reading them may fail.
	Jobs, Nodes, PriorityClasses peek.Value
	InformerFactory              peek.Value
}

type (
	informerFactory struct{ Informers map[peek.Value]peek.Value }
	informer        struct{ ObjectType, Indexer peek.Value }
	informerIndex   struct{ CacheStorage peek.Value }
	informerStore   struct{ Items map[string]peek.Value }
)

type sessionState struct {
	TotalResource  cluster.Resources
	Jobs, Nodes    map[string]peek.Value
	Queues         map[string]struct{ Queue *vcscheduling.Queue }
	Tiers          []tier
	Configurations []actionOptions
	Plugins        map[string]peek.Value

	QueueOrderFns, JobOrderFns, TaskOrderFns     functions
	JobValidFns, JobEnqueueableFns               functions
	OverusedFns, AllocatableFns, PreemptiveFns   functions
	PrePredicateFns, PredicateFns, BestNodeFns   functions
	NodeOrderFns, BatchNodeOrderFns, NodeMapFns  functions
	JobReadyFns, JobPipelinedFns, JobStarvingFns functions
	PreemptableFns, ReclaimableFns               functions
}

// functions holds what each plugin registered at one point.
type functions map[string]peek.Code

type jobGroup struct {
	PodGroup *struct{ PodGroup vcscheduling.PodGroup }
}

type jobTasks struct{ Tasks map[string]taskPod }

type jobHead struct {
	PodGroup struct {
		PodGroup struct {
			ObjectMeta struct {
				Namespace, Name string
				OwnerReferences []metav1.OwnerReference
			}
		}
	}
}

type jobOpening struct {
	Queue           string
	TaskStatusIndex map[taskStatus]peek.Value
	PodGroup        groupPhase
}

type openingTask struct {
	BestEffort         bool
	TransactionContext placement
}

type groupPhase struct {
	PodGroup struct {
		Status struct{ Phase vcscheduling.PodGroupPhase }
	}
}

type jobName struct{ UID string }

type jobPlace struct {
	Queue    string
	PodGroup peek.Value
}

type jobProgress struct {
	MinAvailable    int32
	TaskStatusIndex map[taskStatus]peek.Len
	PodGroup        groupPhase
}

type jobPending struct {
	TaskStatusIndex map[taskStatus]map[string]openingTask
}

type taskStatus int

const (
	statusPending taskStatus = 1 << iota
	statusAllocated
	statusPipelined
	statusBinding
	statusBound
	statusRunning
	statusReleasing
	statusSucceeded
)

type placement struct {
	NodeName string
	Status   taskStatus
}

type task struct {
	Job, Namespace, Name, TaskRole string
	InitResreq                     cluster.Resources
	SchGated                       bool
	TransactionContext             placement
}

func (t *task) pod() string { return t.Namespace + "/" + t.Name }

type taskPod struct {
	UID                string
	TransactionContext placement
	Pod                peek.Value
}

const nodeReady = 1

type nodeInfo struct {
	Node          *corev1.Node
	State         struct{ Phase int }
	Tasks         map[string]taskPod
	ResourceUsage struct {
		MetricsTime              time.Time
		CPUUsageAvg, MEMUsageAvg map[string]float64
	}
}

type nodeRoom struct{ Idle cluster.Resources }

type predicateResults struct {
	Passed  []peek.Value
	Refused struct {
		Nodes map[string]struct{ Status []fitStatus }
	}
}

const unresolvable = 3

type fitStatus struct {
	Code           int
	Reason, Plugin string
}

type statement struct{ Operations []operation }

type operation struct {
	Name int8
	Task task
}

type sharePlugin struct {
	TotalResource, TotalGuarantee cluster.Resources
	QueueOpts                     map[string]peek.Value
}

type queueAttr struct {
	Share                                          float64
	Deserved, Allocated, Request, Elastic, Inqueue cluster.Resources
	Capability, RealCapability, Guarantee          cluster.Resources
}

// queueAncestry runs from the root down.
type queueAncestry struct{ Ancestors []string }

type overcommitPlugin struct {
	TotalResource, IdleResource, InqueueResource cluster.Resources
	OverCommitFactor                             float64
}

type resource struct {
	MilliCPU, Memory float64
	ScalarResources  map[corev1.ResourceName]float64
}

// amounts converts to cores, bytes and devices, and leaves out the zeros.
func (r resource) amounts() cluster.Resources {
	var amounts cluster.Resources
	add := func(name corev1.ResourceName, value float64) {
		if value == math.MaxFloat64 {
			value = math.Inf(1)
		}
		if value != 0 {
			amounts = append(amounts, cluster.Amount{Name: name, Value: value / unitsIn(name)})
		}
	}
	add(corev1.ResourceCPU, r.MilliCPU)
	add(corev1.ResourceMemory, r.Memory)
	for name, value := range r.ScalarResources {
		add(name, value)
	}
	slices.SortFunc(amounts, func(a, b cluster.Amount) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return amounts
}

// unitsIn returns how many of Volcano's units make a core, byte or device.
func unitsIn(name corev1.ResourceName) float64 {
	if name == corev1.ResourceMemory || name == corev1.ResourcePods ||
		strings.HasPrefix(string(name), corev1.ResourceAttachableVolumesPrefix+"csi-") {
		return 1
	}
	return 1000
}

// matters reports whether Volcano counts a shortfall: a tenth of a unit is none.
func matters(name corev1.ResourceName, shortfall float64) bool { return shortfall*unitsIn(name) >= 0.1 }

func covers(have, need cluster.Resources) bool {
	return !slices.ContainsFunc(need, func(a cluster.Amount) bool { return matters(a.Name, a.Value-have.Of(a.Name)) })
}

// counted reports whether Volcano reads a name in a PodGroup's minimum, which
// also lists the names that only a ResourceQuota uses.
func counted(name corev1.ResourceName) bool {
	return !slices.ContainsFunc([]string{"count/", "requests.", "limits."}, func(prefix string) bool {
		return strings.HasPrefix(string(name), prefix)
	})
}
