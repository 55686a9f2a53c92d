package shares

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// A sum is wanted + held + reserved - elastic. Any term may be nil.
type sum struct{ wanted, held, reserved, elastic vector.Vector }

// beyond returns the limits that the sum passes. Only what is wanted is
// tested, exactly, and never the number of pods.
func (s sum) beyond(space *vector.Space, bound vector.Vector, basis []trace.Basis) (limits []trace.Limit) {
	for d, wanted := range s.wanted {
		if d != vector.Pods && wanted > 0 && wanted+s.held.At(d)+s.reserved.At(d)-s.elastic.At(d) > bound[d] {
			limits = append(limits, s.limit(space, d, bound[d], basis[d]))
		}
	}
	return limits
}

// beyondAny is [sum.beyond] for a release that also tests the number of pods, and
// allows for rounding. With unwanted it tests the resources that are not wanted too.
func (s sum) beyondAny(space *vector.Space, bound vector.Vector, basis []trace.Basis, unwanted bool) (limits []trace.Limit) {
	for d, wanted := range s.wanted {
		if (wanted > 0 || unwanted) && wanted+s.held.At(d)+s.reserved.At(d)-s.elastic.At(d)-bound[d] >= space.Tolerance(d) {
			limits = append(limits, s.limit(space, d, bound[d], basis[d]))
		}
	}
	return limits
}

// podBeyond returns the limits that a queue which holds so much would pass with t.
func podBeyond(s *session.Session, t *session.Task, held, bound vector.Vector, basis []trace.Basis) []trace.Limit {
	test := sum{wanted: t.Pod.Request, held: held}
	if s.Profile.LimitsTestEverything {
		return test.beyondAny(s.Space, bound, basis, false)
	}
	return test.beyond(s.Space, bound, basis)
}

func (s sum) limit(space *vector.Space, d int, bound float64, basis trace.Basis) trace.Limit {
	term := func(v vector.Vector) float64 { return space.Public(d, v.At(d)) }
	return trace.Limit{
		Resource: space.Name(d), Wanted: term(s.wanted), Held: term(s.held), Reserved: term(s.reserved),
		Elastic: term(s.elastic), Bound: space.Public(d, bound), Basis: basis,
	}
}

func everywhere(space *vector.Space, basis trace.Basis) []trace.Basis {
	return slices.Repeat([]trace.Basis{basis}, space.Len())
}

// elasticPart returns what job holds beyond its minimum.
func elasticPart(job *session.Job, d int) float64 {
	return max(job.Group.Held[d]-job.Group.MinResources.At(d), 0)
}

// isElastic reports whether any of what job holds can count as beyond its minimum.
func isElastic(s *session.Session, job *session.Job) bool {
	if !s.Profile.ElasticAllOrNothing {
		return true
	}
	minimum := listed(s.Space, ptr.Deref(job.Group.Object.Spec.MinResources, nil))
	for d, held := range job.Group.Held {
		if (held > 0 || minimum[d] != unlisted) && held-max(minimum[d], 0) < s.Space.Tolerance(d) {
			return false
		}
	}
	return true
}

// unmetMinimum returns what an admitted job was promised and does not hold
// yet, or nil if that is nothing.
func unmetMinimum(s *session.Session, job *session.Job) vector.Vector {
	group := job.Group
	promised := job.Phase == vcscheduling.PodGroupInqueue || job.Phase == vcscheduling.PodGroupRunning && job.Counts.Holding() >= job.Minimum
	if !promised || group.HoldsMinResources {
		return nil
	}
	unmet := group.MinResources.Clone()
	if s.Profile.DevicesBarelyReserve {
		// The minimum is read in whole devices, and set against thousandths.
		for d := vector.Pods + 1; d < len(unmet); d++ {
			unmet[d] = math.Ceil(s.Space.Public(d, unmet[d]))
		}
		unmet[vector.Pods] = 0
	}
	unmet.Deduct(group.Gated)
	unmet.Deduct(group.Held)
	if d, ok := s.Space.Dim(corev1.ResourceEphemeralStorage); ok {
		unmet[d] = 0
	}
	return unmet
}

// lessGated returns a copy of amount without what job's gated pods request.
func lessGated(job *session.Job, amount vector.Vector) vector.Vector {
	amount = amount.Clone()
	amount.Deduct(job.Group.Gated)
	return amount
}
