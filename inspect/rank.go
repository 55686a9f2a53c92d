package inspect

// A rank places a cause among a job's others: the lowest is the root cause.
// docs/causes.md gives the reasons for this order.
type rank uint8

const (
	rankSchedulerDown rank = iota + 1
	rankUnseen             // No session sees the job or its pods.
	rankQueue              // Its queue takes nothing.
	rankRefused            // The API server refuses its pods.
	rankPods               // It is admitted, but too few pods may be tried.
	rankRelease            // It has been promised room.
	rankNever              // A pod fits no node, however empty.
	rankGate               // Enqueue refuses it.
	rankPodsLater          // Once admitted, it would lack pods.
	rankCapability
	rankOverused
	rankShare
	rankOrder
	rankRule      // A rule refuses a node that has room.
	rankRoom      // The nodes lack room.
	rankOtherRule // A rule that is not the likelier thing to change.
	rankBeside    // It restates another cause, or holds only pods that the gang can spare.
	rankEviction
	rankAfter // It fails after the scheduler's decision.
	rankNotModelled
)
