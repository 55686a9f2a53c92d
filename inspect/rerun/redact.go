package rerun

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/redact"
	"github.com/vcdebug/vcdebug/scheduler"
)

// ErrDecisionsDiffer reports a cluster whose scheduling depends on its names
// in a way that redacting does not preserve.
var ErrDecisionsDiffer = errors.New("redacting would change the scheduler's decisions")

// ErrScripts reports a cluster that is scheduled by scripts, which can hold anything.
var ErrScripts = errors.New("the plugin arbiter runs scoring scripts, which cannot be redacted; " +
	"to share the rest, pass a configuration without it with --scheduler-conf")

// Redact returns the redacted input, or an error if a session would decide otherwise on it.
func Redact(in cluster.Input, origin cluster.Origin) (*redact.Result, error) {
	if err := redactable(in); err != nil {
		return nil, err
	}
	result := redact.Input(in, origin, configNames)
	if err := sameDecisions(in, result); err != nil {
		return nil, err
	}
	return result, nil
}

func redactable(in cluster.Input) error {
	config, err := scheduler.ParseConfig(in.Setup)
	if err == nil && config.Reads(cluster.KindScore) && in.Cluster.Scores().Len() > 0 {
		return ErrScripts
	}
	return err
}

func configNames(text string) (redact.ConfigNames, error) {
	names := redact.ConfigNames{Unknown: sets.New[string](), Modelled: sets.New[string]()}
	config, err := scheduler.ParseConfig(cluster.Setup{Config: text})
	if err != nil {
		return names, err
	}
	for _, warning := range config.Warnings {
		names.Unknown.Insert(warning.Subject)
	}
	for _, feature := range scheduler.Features() {
		names.Unknown.Delete(feature.Name)
		if feature.Implemented {
			names.Modelled.Insert(feature.Name)
		}
	}
	return names, nil
}

func sameDecisions(original cluster.Input, redacted *redact.Result) error {
	originals := map[cluster.Key]cluster.Key{}
	for _, renaming := range redacted.Names {
		originals[renaming.Redacted] = renaming.Original
	}
	before, err := decisionsInWords(original, func(key cluster.Key) cluster.Key { return key })
	if err != nil {
		return err
	}
	after, err := decisionsInWords(redacted.Input, func(key cluster.Key) cluster.Key { return originals[key] })
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDecisionsDiffer, err)
	}
	if subjects := differingKeys(before, after); len(subjects) > 0 {
		const nothing = "is left alone"
		was, is := cmp.Or(before[subjects[0]], nothing), cmp.Or(after[subjects[0]], nothing)
		return fmt.Errorf("%w: %s %s, but once redacted it %s", ErrDecisionsDiffer, subjects[0], was, is)
	}
	return nil
}

// decisionsInWords runs a session and words what it does with each pod and job, under
// the names that rename gives.
func decisionsInWords(in cluster.Input, rename func(cluster.Key) cluster.Key) (map[string]string, error) {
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
