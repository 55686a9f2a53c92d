package source

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Flags are the flags that choose a source.
type Flags struct {
	// Kube holds kubectl's own flags.
	Kube          *genericclioptions.ConfigFlags
	AllNamespaces bool
	// Scheduler picks one of a cluster's schedulers.
	Scheduler string
	ChunkSize int
	// Rerun prefers a re-run to the trace of the cluster's scheduler.
	Rerun bool

	Files        []string
	Trace        string
	SchedulerURL string
	// Session is 0 for the latest.
	Session uint64

	// The rest change the input; each is unset while it is zero or nil.
	SchedulerConf string
	Behavior      cluster.Behavior
	Seed          *uint64
	Now           time.Time

	// command holds the arguments too, once the flags are registered.
	command *pflag.FlagSet
}

// NewFlags returns the flags with their defaults.
func NewFlags() *Flags {
	kube := genericclioptions.NewConfigFlags(true)
	kube.CacheDir = nil // Nothing is cached.
	return &Flags{Kube: kube, ChunkSize: 1000}
}

// shownKubectlFlags are the ones that help lists; the rest work all the same.
var shownKubectlFlags = map[string]bool{"kubeconfig": true, "context": true, "namespace": true, "as": true}

// Register adds the flags to a command's.
func (f *Flags) Register(flags *pflag.FlagSet) {
	f.command = flags
	kubectl := pflag.NewFlagSet("kubectl", pflag.ContinueOnError)
	f.Kube.AddFlags(kubectl)
	kubectl.IntVar(&f.ChunkSize, "chunk-size", f.ChunkSize, "Read lists in pages of this many objects")
	kubectl.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !shownKubectlFlags[flag.Name] })
	kubectl.Lookup("kubeconfig").Usage = "Read the cluster of this kubeconfig `file`; kubectl's other flags work too"
	kubectl.Lookup("context").Usage = "Use this `context` of the kubeconfig"
	kubectl.Lookup("namespace").Usage = "Look in this `namespace`"
	kubectl.Lookup("as").Usage = "Read as this `user`"
	flags.AddFlagSet(kubectl)

	flags.BoolVarP(&f.AllNamespaces, "all-namespaces", "A", false, "Look in all namespaces")
	flags.StringVar(&f.Scheduler, "scheduler", "", "If the cluster has several schedulers, use the one with this Deployment `name`")
	flags.BoolVar(&f.Rerun, "rerun", false, "Re-run a snapshot of the cluster even if its scheduler has a trace")
	flags.StringArrayVarP(&f.Files, "filename", "f", nil, "Read manifests, kubectl's output or a snapshot from this `path`, or - (repeatable)")
	flags.StringVar(&f.Trace, "trace", "", "Read the trace at this `path`")
	flags.StringVar(&f.SchedulerURL, "scheduler-url", "", "Read the trace of the vcdebug-scheduler at this `URL`")
	flags.Uint64Var(&f.Session, "session", 0, "Use the recorded session of this `number` (default the latest)")
	flags.StringVar(&f.SchedulerConf, "scheduler-conf", "", "Re-run with the scheduler configuration in this `file`")
	flags.Func("behavior", "Re-run by these `rules`: "+string(cluster.Volcano115)+" (default) or "+string(cluster.KubeBatch), f.setBehavior)
	flags.Func("seed", "Break ties with this `number` (default 0: by name)", f.setSeed)
	flags.Func("now", "Re-run at this `time`, such as 2026-01-05T09:00:00Z, or \"now\"", f.setNow)
}

func (f *Flags) setBehavior(value string) error {
	f.Behavior = cluster.Behavior(value)
	if f.Behavior != cluster.Volcano115 && f.Behavior != cluster.KubeBatch {
		return fmt.Errorf("use %s or %s", cluster.Volcano115, cluster.KubeBatch)
	}
	return nil
}

func (f *Flags) setSeed(value string) error {
	seed, err := strconv.ParseUint(value, 10, 64)
	if err != nil {
		return errors.New("use a whole number from 0 up")
	}
	f.Seed = &seed
	return nil
}

func (f *Flags) setNow(value string) error {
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

// check refuses flags that contradict each other.
func (f *Flags) check() error {
	var sources []string
	for _, source := range []struct {
		flag  string
		given bool
	}{{"-f", len(f.Files) > 0}, {"--trace", f.Trace != ""}, {"--scheduler-url", f.SchedulerURL != ""}} {
		if source.given {
			sources = append(sources, source.flag)
		}
	}
	switch {
	case len(sources) > 1:
		return fmt.Errorf("%s each name a source; give one", text.List(sources, 0))
	case len(sources) == 1 && (f.Rerun || f.Scheduler != ""):
		return fmt.Errorf("--rerun and --scheduler are for a live cluster, not for %s", sources[0])
	case f.Session != 0 && (len(f.Files) > 0 || f.Rerun):
		return errors.New("--session picks a recorded session, and a re-run has none")
	case f.ChunkSize < 0:
		return errors.New("--chunk-size cannot be negative")
	}
	return nil
}

// namedNamespace returns what may be the namespace in an argument such as
// lab/train, or "".
func (f *Flags) namedNamespace() string {
	if f.command == nil {
		return ""
	}
	namespace, _, qualified := strings.Cut(f.command.Arg(0), "/")
	if !qualified || len(validation.IsDNS1123Label(namespace)) > 0 {
		return ""
	}
	return namespace
}

// Live reports whether the flags choose the cluster itself.
func (f *Flags) Live() bool { return len(f.Files) == 0 && f.Trace == "" && f.SchedulerURL == "" }

// KubectlArgs returns the flags that aim a kubectl command at the same cluster,
// as the same user. The commands are printed, so a token is left to fill in.
func (f *Flags) KubectlArgs() []string {
	var args []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, "--"+flag, value)
			}
		}
	}
	k := f.Kube
	add("kubeconfig", *k.KubeConfig)
	add("context", *k.Context)
	add("cluster", *k.ClusterName)
	add("server", userInfo.ReplaceAllString(*k.APIServer, "$1"))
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

// userInfo matches a server's address up to the end of a name and password.
var userInfo = regexp.MustCompile(`^(\w+://)?[^/]*@`)
