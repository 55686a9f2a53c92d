package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// arguments returns what the command line asks for. kubectl completes a
// plugin's arguments by running kubectl_complete-NAME, which may be this
// program under another name.
func arguments(commandLine []string) []string {
	if strings.HasPrefix(filepath.Base(commandLine[0]), "kubectl_complete") {
		return append([]string{cobra.ShellCompRequestCmd}, commandLine[1:]...)
	}
	return commandLine[1:]
}

// argumentCompletions are by a command's parent and name, flagCompletions by
// the name of a flag.
var (
	argumentCompletions = map[string]cobra.CompletionFunc{
		"explain job":   completeJobs,
		"explain pod":   completeObjects(cluster.KindPod),
		"explain queue": completeObjects(cluster.KindQueue),
		"explain node":  completeObjects(cluster.KindNode),
	}
	flagCompletions = map[string]cobra.CompletionFunc{
		"job":       completeJobs,
		"pod":       completeObjects(cluster.KindPod),
		"queue":     completeObjects(cluster.KindQueue),
		"node":      completeObjects(cluster.KindNode),
		"namespace": completeNamespaces,
		"context":   completeContexts,
		"behavior":  cobra.FixedCompletions(profile.Names(), cobra.ShellCompDirectiveNoFileComp),
	}
)

// addCompletions completes what cmd and the commands under it take.
func addCompletions(cmd *cobra.Command) {
	if cmd.HasParent() && cmd.Runnable() && cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completeArgument
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		complete, named := flagCompletions[flag.Name]
		if !named {
			// Left alone, the shell offers files.
			if placeholder, _ := pflag.UnquoteUsage(flag); flag.NoOptDefVal != "" || isPath(placeholder) || flag.Hidden {
				return
			}
			complete = cobra.NoFileCompletions
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // A flag that has its own keeps it.
	})
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	placeholders := strings.Fields(cmd.Use)[1:]
	if len(args) < len(placeholders) && isPath(placeholders[len(args)]) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	if complete := argumentCompletions[cmd.Parent().Name()+" "+cmd.Name()]; complete != nil && len(args) == 0 {
		return complete(cmd, args, typed)
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// isPath reports whether help's word for a value stands for a file or a folder.
func isPath(placeholder string) bool {
	switch strings.ToLower(strings.Trim(placeholder, "[].")) {
	case "file", "path", "folder", "dir":
		return true
	}
	return false
}
