package scheduler

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// Finding answers, for one job, what the session never asked. The same
// plugins give it, without stopping at the first refusal.
//
// It is taken right after the first turn in which a pod of the job failed
// or, if there was none, when the last action has ended. A job that was not
// admitted, or is not valid, is probed as if it were.
type Finding struct {
	Job, Queue string
	Gang       trace.Gang
	// Gates holds every plugin's vote on admission, as of the job's turn in
	// enqueue. It is empty if the job was admitted before the session.
	Gates []Check
	// Valid and Overused hold the verdicts that reject the job or its queue.
	Valid, Overused []Check
	// Placed holds the waiting pods that find a node when tried in order,
	// whatever their queue says.
	Placed []Placement
	// Blocked holds the pods that the queue or the nodes refuse, in the order
	// tried. Like pods that are refused alike share an entry.
	Blocked []BlockedPod
	// Reordered is a placement of all waiting pods that another order of pods
	// or of ties finds, where the order tried finds none.
	Reordered []Placement
}

// Check is a verdict with the jobs that make up its sums.
type Check struct {
	trace.Verdict
	// Holders lists the largest holders of each failed limit, at most
	// [MaxHolders] a resource, then one entry without a Job for the others.
	Holders []Holder
}

// MaxHolders bounds the jobs that a Check names for one resource.
const MaxHolders = 20

// Holder is a job's part of a limit.
type Holder struct {
	Job, Queue string
	// Jobs is 1, or the number of jobs that an entry without a Job sums.
	Jobs                    int
	Resource                corev1.ResourceName
	Held, Reserved, Elastic float64
}

// BlockedPod says what stands between a pod and a node.
type BlockedPod struct {
	// Pods holds the pod, then the like ones that share its fate.
	Pods    []*cluster.Pod
	Request cluster.Resources
	// After counts the pods of Finding.Placed that were placed before it.
	After int
	// Queue holds the Allocatable verdicts that reject it.
	Queue []Check
	// Unfit holds the verdicts that reject it before any node is tested.
	Unfit []trace.Verdict
	// Survey is nil if some node takes the pod, and only its queue refuses.
	Survey *Survey
	// Fitting counts the nodes that take it.
	Fitting int
}
