package cli

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// completionTimeout is how long a key press may wait for a cluster.
const completionTimeout = 5 * time.Second

// plainName matches what a shell can take onto its line as it is. A file may
// hold any name at all.
var plainName = regexp.MustCompile(`^\w[\w.:@/-]*$`)

func offer(names []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) || !plainName.MatchString(name) })
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

func completeObjects(kind cluster.Kind) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		scope := scopeOf(cmd, typed)
		var names []string
		for o := range scope.read(cmd.Context(), kind).Of(kind).All() {
			names = scope.add(names, o.GetNamespace(), o.GetName())
		}
		return offer(names, typed)
	}
}

// completeJobs offers each gang under the name of its top owner.
func completeJobs(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	scope := scopeOf(cmd, typed)
	c := scope.read(cmd.Context(), cluster.KindVolcanoJob, cluster.KindPodGroup, cluster.KindReplicaSet)
	var names []string
	for job := range c.VolcanoJobs().All() {
		names = scope.add(names, job.Namespace, job.Name)
	}
	for group := range c.PodGroups().All() {
		names = scope.add(names, group.Namespace, c.TopOwner(group).Name)
	}
	for pod := range c.Pods().All() {
		if group := pod.Group(); group != "" && c.PodGroups().Get(pod.Namespace, group) == nil {
			names = scope.add(names, pod.Namespace, group)
		}
	}
	return offer(names, typed)
}

func completeNamespaces(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []string
	for o := range scopeOf(cmd, "").read(cmd.Context(), cluster.KindNamespace).All() {
		if cluster.KindOf(o) == cluster.KindNamespace {
			names = append(names, o.GetName())
		} else {
			names = append(names, o.GetNamespace())
		}
	}
	return offer(names, typed)
}

func completeContexts(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	config, _ := scopeOf(cmd, "").flags.kube.ToRawKubeConfigLoader().RawConfig() // Without one, nothing is offered.
	return offer(slices.Collect(maps.Keys(config.Contexts)), typed)
}

// nameScope is where the command line so far would look a name up.
type nameScope struct {
	flags  *sourceFlags
	usable bool
	// namespace is empty for all. With qualified, names are typed after theirs.
	namespace string
	qualified bool
}

func scopeOf(cmd *cobra.Command, typed string) nameScope {
	blank := new(cobra.Command)
	s, own := nameScope{flags: addSourceFlags(blank)}, blank.Flags()
	cmd.Flags().Visit(func(given *pflag.Flag) {
		flag := own.Lookup(given.Name)
		if flag == nil || flag.Value.Type() != given.Value.Type() {
			return
		}
		// Only a flag that bears on no name, such as --seed, cannot be copied.
		if list, ok := given.Value.(pflag.SliceValue); ok {
			_ = flag.Value.(pflag.SliceValue).Replace(slices.Compact(list.GetSlice()))
		} else {
			_ = flag.Value.Set(given.Value.String())
		}
	})
	s.usable = s.flags.complete() == nil
	s.namespace = s.flags.lookIn()
	if namespace, _, qualified := strings.Cut(typed, "/"); qualified {
		s.namespace, s.qualified = namespace, true
	}
	return s
}

func (s nameScope) add(names []string, namespace, name string) []string {
	switch {
	case namespace != "" && s.namespace != "" && namespace != s.namespace:
		return names
	case s.qualified:
		return append(names, namespace+"/"+name)
	}
	return append(names, name)
}

// read returns at least the metadata of the given kinds, as far as they can be
// read: a failure leaves nothing to offer, and is for the command to report.
func (s nameScope) read(ctx context.Context, kinds ...cluster.Kind) *cluster.Cluster {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	if !s.usable {
		return nil
	}
	if !s.flags.live() {
		s.flags.Stdin = strings.NewReader("")
		src, err := source.Open(ctx, s.flags.Spec)
		if err != nil {
			return nil
		}
		return src.Input().Cluster
	}
	client, err := live.Connect(ctx, s.flags.Cluster, live.Options{})
	if err != nil {
		return nil
	}
	reading, _ := client.Read(ctx, live.Reading{}, lists.Map(kinds, func(kind cluster.Kind) live.Query {
		return live.Query{Kind: kind, Namespace: s.namespace, MetadataOnly: true}
	})...)
	return reading.Objects
}
