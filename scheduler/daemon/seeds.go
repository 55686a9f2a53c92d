package daemon

import (
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

const (
	seedsPerSession = 4
	// seedsPerJob is where trying eases off: to one seed in each session whose
	// cluster has changed.
	seedsPerJob = 32
)

// seedRetrier looks for a tie order that places the gangs which the usual one strands.
// Volcano breaks ties at random, so it would place them sooner or later.
type seedRetrier struct {
	lastSeed uint64
	// tried counts the seeds spent on each job that is still unlucky.
	tried   map[string]int
	cluster *cluster.Cluster
}

// improve returns s with the seed that does best, or nil if none beats result.
func (r *seedRetrier) improve(s *scheduler.Scheduler, result *scheduler.Result, o scheduler.Options) (*scheduler.Scheduler, error) {
	o.Untraced = true
	var best *scheduler.Scheduler
	bestGain := 0
	for range r.budget(s.Input().Cluster, result.Unlucky) {
		trial, err := r.reseed(s)
		if err != nil {
			return nil, err
		}
		if gain := gain(result, trial.Run(o)); gain > bestGain {
			best, bestGain = trial, gain
		}
		if bestGain == len(result.Unlucky) {
			break
		}
	}
	return best, nil
}

// reseed returns s with a seed that has not been used yet.
func (r *seedRetrier) reseed(s *scheduler.Scheduler) (*scheduler.Scheduler, error) {
	r.lastSeed++
	in := s.Input()
	in.Seed = r.lastSeed
	return s.Fork(in)
}

func (r *seedRetrier) budget(c *cluster.Cluster, unlucky []string) int {
	seeds := 0
	if len(unlucky) > 0 && c != r.cluster {
		seeds = 1
	}
	if slices.ContainsFunc(unlucky, func(job string) bool { return r.tried[job] < seedsPerJob }) {
		seeds = seedsPerSession
	}
	tried := make(map[string]int, len(unlucky))
	for _, job := range unlucky {
		tried[job] = r.tried[job] + seeds
	}
	r.tried, r.cluster = tried, c
	return seeds
}

// gain counts the jobs that trial places, less those that it strands instead.
func gain(usual, trial *scheduler.Result) int {
	before, after := placedPods(usual), placedPods(trial)
	gain := 0
	for _, job := range usual.Unlucky {
		if after[job] > before[job] {
			gain++
		}
	}
	for _, job := range trial.Unlucky {
		if after[job] < before[job] {
			gain--
		}
	}
	return gain
}

func placedPods(result *scheduler.Result) map[string]int {
	pods := map[string]int{}
	for _, bind := range result.Binds {
		pods[bind.Pod.Job()]++
	}
	for _, placement := range result.Pipelined {
		pods[placement.Pod.Job()]++
	}
	return pods
}
