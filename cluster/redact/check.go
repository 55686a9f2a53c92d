package redact

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
)

// ErrDecisionsDiffer reports a cluster whose scheduling depends on its names
// in a way that redacting does not preserve.
var ErrDecisionsDiffer = errors.New("redacting would change the scheduler's decisions")

func sameDecisions(original cluster.Input, redacted *Result) error {
	originals := map[cluster.Key]cluster.Key{}
	for _, renaming := range redacted.Names {
		originals[renaming.Redacted] = renaming.Original
	}
	before, err := decide(original, func(key cluster.Key) cluster.Key { return key })
	if err != nil {
		return err
	}
	after, err := decide(redacted.Input, func(key cluster.Key) cluster.Key { return originals[key] })
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDecisionsDiffer, err)
	}
	for _, decisions := range []map[string]string{before, after} {
		for _, subject := range slices.Sorted(maps.Keys(decisions)) {
			if was, is := before[subject], after[subject]; was != is {
				const nothing = "is left alone"
				return fmt.Errorf("%w: %s %s, but once redacted it %s", ErrDecisionsDiffer, subject, cmp.Or(was, nothing), cmp.Or(is, nothing))
			}
		}
	}
	return nil
}

// decide runs a session and words what it does with each pod and job, under
// the names that rename gives.
func decide(in cluster.Input, rename func(cluster.Key) cluster.Key) (map[string]string, error) {
	s, err := scheduler.Prepare(in)
	if err != nil {
		return nil, err
	}
	result := s.Run(scheduler.Options{Untraced: true})
	nameOf := func(o cluster.Object) string { return rename(cluster.KeyOf(o)).String() }
	node := func(name string) string { return rename(cluster.Key{Kind: cluster.KindNode, Name: name}).Name }
	decisions := map[string]string{}
	for _, job := range result.Jobs {
		decisions[nameOf(job.PodGroup)] = fmt.Sprintf("ends %s with %d of %d pods placed", job.Phase, job.Gang.Ready, job.Gang.Total)
		for _, waiting := range job.Waiting {
			if waiting.Node != "" {
				decisions[nameOf(waiting.Pod)] = "waits for " + node(waiting.Node)
			}
		}
	}
	for _, bind := range result.Binds {
		decisions[nameOf(bind.Pod)] = "goes to " + node(bind.Node)
	}
	for _, eviction := range result.Evictions {
		decisions[nameOf(eviction.Pod)] = "is evicted for " + nameOf(eviction.For)
	}
	return decisions, nil
}
