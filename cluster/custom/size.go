package custom

import (
	"strconv"

	"k8s.io/utils/ptr"
)

// PodsWanted returns about how many pods o's spec asks for at once, without planning them.
// A set of no pods counts as one. No product of counts overflows a float.
func (o *Object) PodsWanted() (pods float64) {
	switch spec := o.Spec.(type) {
	case *RayClusterSpec:
		return spec.podsWanted()
	case *RayJobSpec:
		if spec.Cluster != nil {
			return spec.Cluster.podsWanted()
		}
	case *JobSetSpec:
		return spec.podsWanted()
	case *TrainJobSpec:
		return atLeastOne(ptr.Deref(spec.Trainer, Trainer{}).NumNodes)
	case *LeaderWorkerSetSpec:
		return atLeastOne(spec.Replicas) * atLeastOne(spec.Group.Size)
	case *SparkSpec:
		return 1 + spec.executorsWanted()
	}
	for _, role := range o.Roles() {
		pods += atLeastOne(&role.Replicas)
	}
	return pods
}

func atLeastOne(count *int32) float64 { return float64(max(ptr.Deref(count, 1), 1)) }

func (s *RayClusterSpec) podsWanted() float64 {
	pods := 1.0
	for _, group := range s.Workers {
		pods += float64(max(group.Size(), 0)) * atLeastOne(group.NumOfHosts)
	}
	return pods
}

func (s *JobSetSpec) podsWanted() (pods float64) {
	for i := range s.ReplicatedJobs {
		job := &s.ReplicatedJobs[i]
		each := atLeastOne(job.Template.Spec.Parallelism)
		if completions := job.Template.Spec.Completions; completions != nil {
			each = min(each, atLeastOne(completions))
		}
		pods += atLeastOne(job.Replicas) * each
	}
	return pods
}

func (s *SparkSpec) executorsWanted() float64 {
	most := atLeastOne(ptr.Deref(s.Executor, SparkPod{}).Instances)
	if dynamic := s.DynamicAllocation; dynamic != nil {
		most = max(most, atLeastOne(dynamic.InitialExecutors), atLeastOne(dynamic.MinExecutors))
	}
	for _, property := range []string{"executor.instances", "dynamicAllocation.initialExecutors", "dynamicAllocation.minExecutors"} {
		count, _ := strconv.ParseInt(s.SparkConf["spark."+property], 10, 32) // Too large a number gives the largest, and no number 0.
		most = max(most, float64(count))
	}
	return most
}
