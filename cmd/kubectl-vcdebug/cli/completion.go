package cli

import (
	"context"
	"maps"
	"path/filepath"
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
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// completionTimeout is how long a key press may wait for a cluster.
const completionTimeout = 5 * time.Second

// arguments returns what the command line asks for. kubectl completes a
// plugin's arguments by running kubectl_complete-NAME, which may be this
// program under another name.
func arguments(commandLine []string) []string {
	if strings.HasPrefix(filepath.Base(commandLine[0]), "kubectl_complete") {
		return append([]string{cobra.ShellCompRequestCmd}, commandLine[1:]...)
	}
	return commandLine[1:]
}

// offerFilesOnlyForPaths covers cmd and the commands under it. Left alone, a shell offers files for everything.
func offerFilesOnlyForPaths(cmd *cobra.Command) {
	if cmd.HasParent() && cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) == 0 && strings.HasSuffix(cmd.Use, " FILE") {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal == "" && !flag.Hidden && !slices.Contains([]string{"file", "path", "folder"}, placeholder) {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, cobra.NoFileCompletions) // A flag that has its own keeps it.
		}
	})
	for _, sub := range cmd.Commands() {
		offerFilesOnlyForPaths(sub)
	}
}

// nameLists are by the name of the flag or the command that takes one of the names.
var nameLists = map[string]func(nameScope) []string{
	"job": nameScope.jobs, "pod": namesOf(cluster.KindPod), "queue": namesOf(cluster.KindQueue), "node": namesOf(cluster.KindNode),
	"namespace": nameScope.namespaces, "context": nameScope.contexts,
	"behavior": func(nameScope) []string { return profile.Names() },
	"resource": nameScope.resources, "sort-by": func(s nameScope) []string { return append(sortKeys(), s.resources()...) },
	"cause": func(nameScope) []string { return causeNames() }, "selector": nameScope.labels,
}

// plainName matches what a shell can take onto its line as it is. A file may
// hold any name at all.
var plainName = regexp.MustCompile(`^\w[\w.:@/=-]*$`)

// completeNames completes cmd's argument, and the flags that it has so far, from the source that f chooses.
func (f *sourceFlags) completeNames(cmd *cobra.Command) {
	for word, list := range nameLists {
		complete := func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
			names := lists.Filter(list(f.scopeOf(cmd, typed)), func(name string) bool {
				return strings.HasPrefix(name, typed) && plainName.MatchString(name)
			})
			slices.Sort(names)
			return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
		}
		_ = cmd.RegisterFlagCompletionFunc(word, complete) // It fails if there is no such flag.
		if cmd.Name() == word {
			cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
				if len(args) > 0 {
					return nil, cobra.ShellCompDirectiveNoFileComp
				}
				return complete(cmd, args, typed)
			}
		}
	}
}

// nameScope is where the command line so far would look a name up.
type nameScope struct {
	cmd    *cobra.Command
	flags  *sourceFlags
	usable bool
	// namespace is empty for all. With qualified, names are typed after theirs.
	namespace string
	qualified bool
}

func (f *sourceFlags) scopeOf(cmd *cobra.Command, typed string) nameScope {
	f.Files = slices.Compact(f.Files) // Cobra has parsed the flags twice.
	s := nameScope{cmd: cmd, flags: f, usable: f.complete() == nil}
	s.namespace, _, s.qualified = strings.Cut(typed, "/")
	if !s.qualified {
		s.namespace = f.lookIn()
	}
	return s
}

func namesOf(kind cluster.Kind) func(nameScope) []string {
	return func(s nameScope) (names []string) {
		for o := range s.read(kind).Of(kind).All() {
			names = s.add(names, o.GetNamespace(), o.GetName())
		}
		return names
	}
}

// jobs lists each gang under the name of its top owner.
func (s nameScope) jobs() (names []string) {
	c := s.read(cluster.KindVolcanoJob, cluster.KindPodGroup, cluster.KindReplicaSet)
	for job := range c.VolcanoJobs().All() {
		names = s.add(names, job.Namespace, job.Name)
	}
	for group := range c.PodGroups().All() {
		names = s.add(names, group.Namespace, c.TopOwner(group).Name)
	}
	for pod := range c.Pods().All() {
		if group := pod.Group(); group != "" && c.PodGroups().Get(pod.Namespace, group) == nil {
			names = s.add(names, pod.Namespace, group)
		}
	}
	return names
}

func (s nameScope) namespaces() (names []string) {
	for o := range s.read(cluster.KindNamespace).All() {
		if cluster.KindOf(o) == cluster.KindNamespace {
			names = append(names, o.GetName())
		}
		names = append(names, o.GetNamespace())
	}
	return names
}

// resources falls back on the usual ones: of a live cluster, only metadata is read.
func (s nameScope) resources() []string {
	return append(offeredIn(s.read()), "cpu", "memory")
}

func (s nameScope) labels() (pairs []string) {
	// A slash is part of a label's key, and names no namespace.
	s.namespace = s.flags.lookIn()
	c := s.read(cluster.KindVolcanoJob, cluster.KindPodGroup)
	for _, kind := range []cluster.Kind{cluster.KindVolcanoJob, cluster.KindPodGroup} {
		for o := range c.Of(kind).All() {
			for key, value := range o.GetLabels() {
				if s.namespace == "" || s.namespace == o.GetNamespace() {
					pairs = append(pairs, key+"="+value)
				}
			}
		}
	}
	return pairs
}

func (s nameScope) contexts() []string {
	config, _ := s.flags.kube.ToRawKubeConfigLoader().RawConfig() // Without one, nothing is offered.
	return slices.Collect(maps.Keys(config.Contexts))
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
func (s nameScope) read(kinds ...cluster.Kind) *cluster.Cluster {
	ctx, cancel := context.WithTimeout(s.cmd.Context(), completionTimeout)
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
