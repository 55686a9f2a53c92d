package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// sourceFlags are the flags that choose a source.
type sourceFlags struct {
	source.Spec
	// kube holds kubectl's own flags.
	kube          *genericclioptions.ConfigFlags
	allNamespaces bool
	kindsFile     string
}

const kindsVariable = "VCDEBUG_KINDS"

// shownKubectlFlags are the ones that help lists; the rest work all the same.
var shownKubectlFlags = map[string]bool{"kubeconfig": true, "context": true, "namespace": true, "as": true}

// addSourceFlags comes after any flags of cmd that name an object, such as --job, and completes those too.
func addSourceFlags(cmd *cobra.Command) *sourceFlags {
	f, flags := &sourceFlags{kube: genericclioptions.NewConfigFlags(true)}, cmd.Flags()
	f.kube.CacheDir = nil // Nothing is cached.
	if _, applies := cmd.Annotations[appliesManifests]; applies {
		f.Around = f.around
	}
	kubectl := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	f.kube.AddFlags(kubectl)
	kubectl.IntVar(&f.PageSize, "chunk-size", live.DefaultPageSize, "Read lists in pages of this many objects")
	kubectl.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !shownKubectlFlags[flag.Name] })
	kubectl.Lookup("kubeconfig").Usage = "Read the cluster of this kubeconfig `file`; kubectl's other flags work too"
	kubectl.Lookup("context").Usage = "Use this `context` of the kubeconfig"
	kubectl.Lookup("namespace").Usage = "Look in this `namespace`"
	kubectl.Lookup("as").Usage = "Read as this `user`"
	flags.AddFlagSet(kubectl)

	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "Look in all namespaces")
	flags.StringVar(&f.Scheduler, "scheduler", "", "If the cluster has several schedulers, use the one with this Deployment `name`")
	flags.BoolVar(&f.Rerun, "rerun", false, "Re-run the cluster, or a recorded session's input, even if there is a trace")
	flags.StringArrayVarP(&f.Files, "filename", "f", nil, "Read manifests, kubectl's output or a snapshot from this `path`, or - (repeatable)")
	flags.StringVar(&f.kindsFile, "kinds", "", "Read your own kinds of workload as this `file` describes them (default $"+kindsVariable+")")
	flags.StringVar(&f.Trace, "trace", "", "Read the trace at this `path`")
	flags.StringVar(&f.SchedulerURL, "scheduler-url", "", "Read the trace of the vcdebug-scheduler at this `URL`")
	flags.Uint64Var(&f.Session, "session", 0, "Use the recorded session of this `number` (default the latest)")
	flags.StringVar(&f.ConfigFile, "scheduler-conf", "", "Re-run with the scheduler configuration in this `file`")
	flags.Func("behavior", "Re-run by these `rules` (default "+string(cluster.Volcano115)+"): "+profile.Choices, f.setBehavior)
	flags.Func("seed", "Break ties with this `number` (default 0: by name)", f.setSeed)
	flags.Func("now", "Re-run at this `time`, such as 2026-01-05T09:00:00Z, or \"now\"", f.setNow)
	f.completeNames(cmd)
	return f
}

func (f *sourceFlags) setBehavior(value string) error {
	f.Behavior = cluster.Behavior(value)
	if value == "" {
		return errors.New("use " + profile.Choices)
	}
	_, err := profile.Of(cluster.Setup{Behavior: f.Behavior})
	return err
}

func (f *sourceFlags) setSeed(value string) error {
	seed, err := strconv.ParseUint(value, 10, 64)
	if err != nil {
		return errors.New("use a whole number from 0 up")
	}
	f.Seed = &seed
	return nil
}

func (f *sourceFlags) setNow(value string) error {
	if value == "now" {
		f.Now = time.Now().UTC().Truncate(time.Second)
		return nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", time.DateOnly} {
		if now, err := time.Parse(layout, value); err == nil {
			f.Now = now.UTC()
			return nil
		}
	}
	return errors.New(`use a time such as 2026-01-05T09:00:00Z, or "now"`)
}

func (f *sourceFlags) readKinds() (err error) {
	path, from := f.kindsFile, "--kinds"
	if path == "" {
		path, from = os.Getenv(kindsVariable), kindsVariable
	}
	if path == "" {
		return nil
	}
	if f.Kinds, err = source.ReadKinds(path); err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	return nil
}

// check refuses flags that contradict each other, and a file of kinds that is unsound.
func (f *sourceFlags) check() error {
	given := map[string]bool{"-f": len(f.Files) > 0, "--trace": f.Trace != "", "--scheduler-url": f.SchedulerURL != ""}
	sources := lists.Filter([]string{"-f", "--trace", "--scheduler-url"}, func(flag string) bool { return given[flag] })
	switch err := f.readKinds(); {
	case err != nil:
		return err
	case len(sources) > 1:
		return fmt.Errorf("%s each name a source; give one", text.List(sources, 0))
	case f.Session != 0 && (len(f.Files) > 0 || f.Rerun && f.live()):
		return errors.New("--session picks a recorded session, and a re-run has none")
	case f.PageSize < 0:
		return errors.New("--chunk-size cannot be negative")
	case len(sources) == 1 && (f.Around == nil || len(f.Files) == 0):
		return f.checkNotLive(sources[0])
	}
	return nil
}

func (f *sourceFlags) checkNotLive(source string) error {
	switch {
	case f.Scheduler != "":
		return fmt.Errorf("--scheduler is for a live cluster, not for %s", source)
	case f.Rerun && len(f.Files) > 0:
		return errors.New("--rerun is for a cluster or a trace; files are always re-run")
	}
	return nil
}

// live reports whether the flags choose the cluster itself.
func (f *sourceFlags) live() bool { return len(f.Files) == 0 && f.Trace == "" && f.SchedulerURL == "" }

// kubectlArgs returns the flags that aim a kubectl command at the same cluster,
// as the same user. The commands are printed, so a token is left to fill in.
func (f *sourceFlags) kubectlArgs() []string {
	var args []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, "--"+flag, value)
			}
		}
	}
	k := f.kube
	add("kubeconfig", *k.KubeConfig)
	add("context", *k.Context)
	add("cluster", *k.ClusterName)
	add("server", text.WithoutUser(*k.APIServer))
	add("certificate-authority", *k.CAFile)
	add("tls-server-name", *k.TLSServerName)
	add("user", *k.AuthInfoName)
	add("client-certificate", *k.CertFile)
	add("client-key", *k.KeyFile)
	add("as", *k.Impersonate)
	add("as-uid", *k.ImpersonateUID)
	add("as-group", *k.ImpersonateGroup...)
	add("as-user-extra", *k.ImpersonateUserExtra...)
	if *k.BearerToken != "" {
		add("token", "YOUR-TOKEN")
	}
	if *k.Insecure {
		args = append(args, "--insecure-skip-tls-verify")
	}
	return args
}
