package cluster

import (
	"flag"
	"io"
	"slices"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
)

// JobPlugins are those that Volcano's job controller has.
var JobPlugins = []string{"env", "hcclrank", "mpi", "pytorch", "ray", "ssh", "svc", "tensorflow"}

// JobPlugin holds those of a job plugin's settings that bear on its pods.
type JobPlugin struct {
	// Leader and Worker name tasks, and Container the leader's container.
	Leader, Worker, Container string
	Ports                     [3]int
	// WaitsForLeader gives the workers an init container.
	WaitsForLeader bool
}

// PluginOf returns the settings of one of job's plugins, if it has that plugin.
func PluginOf(job *vcbatch.Job, name string) (p JobPlugin, found bool) {
	args, found := job.Spec.Plugins[name]
	if found {
		p.parse(name, args)
	}
	return p, found
}

// unreadFlags decide nothing, but the flags after an unknown one would be lost.
var unreadFlags = map[string][]string{"pytorch": {"wait-master-timeout", "wait-master-image"}, "ray": {"workerContainer"}}

// parse reads arguments as the plugins in Volcano's pkg/controllers/job/plugins
// do: as Go flags, up to the first that is wrong.
func (p *JobPlugin) parse(plugin string, args []string) *flag.FlagSet {
	flags := flag.NewFlagSet(plugin, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	tasks := func(leader string, port int) {
		flags.StringVar(&p.Leader, leader, leader, "")
		flags.StringVar(&p.Worker, "worker", "worker", "")
		flags.IntVar(&p.Ports[0], "port", port, "")
	}
	switch plugin {
	case "mpi":
		tasks("master", 22)
	case "pytorch":
		tasks("master", 23456)
		flags.BoolVar(&p.WaitsForLeader, "wait-master-enabled", false, "")
	case "ray":
		tasks("head", 6379)
		flags.StringVar(&p.Container, "headContainer", "head", "")
		flags.IntVar(&p.Ports[1], "dashboardPort", 8265, "")
		flags.IntVar(&p.Ports[2], "clientPort", 10001, "")
	}
	for _, name := range unreadFlags[plugin] {
		flags.String(name, "", "")
	}
	_ = flags.Parse(args) // Volcano only logs the error.
	return flags
}

// trimPluginArguments keeps only the settings of a [JobPlugin]. Other arguments
// can hold a private key.
func trimPluginArguments(plugin string, args []string) []string {
	kept := []string{}
	new(JobPlugin).parse(plugin, args).Visit(func(f *flag.Flag) {
		if !slices.Contains(unreadFlags[plugin], f.Name) {
			kept = append(kept, "--"+f.Name+"="+f.Value.String())
		}
	})
	return kept
}

// RenamePluginArguments returns arguments that mean the same once the Job's tasks
// and containers are renamed. A default name is spelt out if it changes.
func RenamePluginArguments(plugin string, args []string, rename func(string) string) []string {
	renamed := []string{}
	new(JobPlugin).parse(plugin, args).VisitAll(func(f *flag.Flag) {
		value := f.Value.String()
		if _, isName := f.Value.(flag.Getter).Get().(string); isName {
			value = rename(value)
		}
		if value != f.DefValue && !slices.Contains(unreadFlags[plugin], f.Name) {
			renamed = append(renamed, "--"+f.Name+"="+value)
		}
	})
	return renamed
}

// withImpliedPlugins adds the plugins that others need, as Volcano's webhook does.
func withImpliedPlugins(plugins map[string][]string) map[string][]string {
	needs := map[string][]string{"mpi": {"svc", "ssh"}, "pytorch": {"svc"}, "ray": {"svc"}, "tensorflow": {"svc"}}
	complete := plugins
	for name := range plugins {
		for _, needed := range needs[name] {
			complete = withEntry(complete, needed, []string{})
		}
	}
	return complete
}
