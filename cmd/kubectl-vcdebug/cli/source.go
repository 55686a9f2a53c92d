package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/transport"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

// opened is a source, with what the command line says of it.
type opened struct {
	*source.Source
	// namespace is the one in which names are looked up, or "" for all.
	namespace string
	// via says how recorded sessions were reached.
	via string
}

// open reads the source that the flags choose.
func (f *sourceFlags) open(cmd *cobra.Command) (*opened, error) {
	// An argument such as lab/train may name a namespace.
	named, _, qualified := strings.Cut(cmd.Flags().Arg(0), "/")
	if qualified && len(validation.IsDNS1123Label(named)) == 0 {
		f.NamedNamespace = named
	}
	if err := f.complete(); err != nil {
		return nil, err
	}
	meter := newMeter(cmd.ErrOrStderr())
	defer meter.stop()
	var objects, pods atomic.Int64
	f.Stdin, f.Progress = cmd.InOrStdin(), func(kind cluster.Kind, more int) {
		if kind == cluster.KindPod {
			pods.Add(int64(more))
		}
		meter.show("Reading the cluster: %s, %s", text.Count(int(objects.Add(int64(more))), "object"), text.Count(int(pods.Load()), "pod"))
	}
	// Once it is open, a full screen may have the terminal.
	var isOpen atomic.Bool
	defer isOpen.Store(true)
	f.Waiting = func(request string, since time.Duration) {
		if !isOpen.Load() {
			meter.stop()
			fmt.Fprintf(cmd.ErrOrStderr(), "No answer for %q in %s; asking again.\n", request, since)
		}
	}
	// Collecting is a third of the work of reading files, and the session that follows needs the memory anyway.
	if len(f.Files) > 0 && os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(250))
	}
	src, err := openShowing(cmd, f.Spec)
	if err != nil {
		return nil, err
	}
	o := &opened{Source: src, namespace: f.lookIn(), via: f.via()}
	switch origin := src.Origin(); {
	case origin.Applied != "" && origin.Kind == cluster.FromCluster:
		// The cluster may have a job of the same name elsewhere.
		namespace := origin.Written[0].Namespace
		if !f.allNamespaces && !slices.ContainsFunc(origin.Written, func(key cluster.Key) bool { return key.Namespace != namespace }) {
			o.namespace = cmp.Or(o.namespace, namespace)
		}
	case len(f.Files) > 0 && (!origin.Manifests || origin.Kind != cluster.FromFiles):
		return o, f.checkNotLive("-f")
	}
	return o, nil
}

// openShowing is [source.Open] that says when files or a trace take long to read, and gives up on them at once.
func openShowing(cmd *cobra.Command, spec source.Spec) (*source.Source, error) {
	open := func() (*source.Source, error) { return source.Open(cmd.Context(), spec) }
	if spec.Trace != "" || spec.SchedulerURL != "" {
		return patiently(cmd.Context(), meterOf(cmd), saying(readingTrace), open)
	}
	if len(spec.Files) == 0 {
		return open()
	}
	// A person may be typing the files, or be asked to log in to the cluster around them.
	meter := meterOf(cmd)
	if slices.Contains(spec.Files, "-") {
		meter.stop()
	}
	if around := spec.Around; around != nil {
		spec.Around = func() (source.Spec, error) {
			meter.stop()
			return around()
		}
	}
	return patiently(cmd.Context(), meter, saying("Reading the files"), open)
}

// appliesManifests marks a command that adds the files of -f to the live cluster, if they are none.
const appliesManifests = "applies-manifests"

// around describes the kubeconfig's cluster.
func (f *sourceFlags) around() (source.Spec, error) {
	live := *f
	live.Files = nil
	if err := live.loadKubeconfig(); err != nil {
		return source.Spec{}, err
	}
	return live.Spec, nil
}

var errNoKubeconfig = errors.New("no kubeconfig was found, or it has no current context")

// complete checks the flags, and fills in the Spec from the files that they name.
func (f *sourceFlags) complete() error {
	err := f.check()
	if err != nil {
		return err
	}
	if f.ConfigFile != "" {
		if f.Config, err = rerun.ReadConfig(f.ConfigFile); err != nil {
			return fmt.Errorf("--scheduler-conf: %w", err)
		}
	}
	k := f.kube
	f.Namespace = cmp.Or(*k.Namespace, metav1.NamespaceDefault)
	// A URL may belong to anyone, so it is sent nothing from the kubeconfig.
	f.Credentials = transport.Config{
		BearerToken: *k.BearerToken, TLS: transport.TLSConfig{CAFile: *k.CAFile, ServerName: *k.TLSServerName, Insecure: *k.Insecure},
	}
	if !f.live() {
		return nil
	}
	if err = f.loadKubeconfig(); errors.Is(err, errNoKubeconfig) {
		return fmt.Errorf("no cluster to read: %w.\nName one with --kubeconfig or --context, read files with -f, or try: kubectl vcdebug demo", err)
	}
	return err
}

func (f *sourceFlags) loadKubeconfig() error {
	switch err := f.readKubeconfig(); {
	case clientcmd.IsEmptyConfig(err):
		return errNoKubeconfig
	case err != nil:
		return fmt.Errorf("kubeconfig: %w", err)
	}
	return nil
}

func (f *sourceFlags) readKubeconfig() (err error) {
	loader := f.kube.ToRawKubeConfigLoader()
	if f.Cluster, err = f.kube.ToRESTConfig(); err != nil {
		return err
	}
	raw, err := loader.RawConfig()
	if err != nil {
		return err
	}
	f.Context = cmp.Or(*f.kube.Context, raw.CurrentContext)
	if *f.kube.APIServer != "" || *f.kube.ClusterName != "" {
		f.Context = "" // The context no longer says which cluster this is.
	} else if f.Context == "" && f.Cluster.Host == clientcmd.ClusterDefaults.Server {
		return clientcmd.ErrEmptyConfig // kubectl would go on to try a port of this machine.
	}
	f.Namespace, _, err = loader.Namespace()
	return err
}

// lookIn applies kubectl's rules to a live cluster. Other sources are narrowed only by -n.
func (f *sourceFlags) lookIn() string {
	if f.allNamespaces || !f.live() && *f.kube.Namespace == "" {
		return ""
	}
	return f.Namespace
}

func (f *sourceFlags) via() string {
	switch {
	case f.Trace != "":
		return "of " + f.Trace
	case f.SchedulerURL != "":
		return "at " + text.Server(f.SchedulerURL)
	}
	return ""
}

// line says where the chosen session came from.
func (src *opened) line() string { return report.SourceLine(src.Origin(), src.ID, src.via) }

// writeSource begins an answer with where its facts came from.
func (src *opened) writeSource(w io.Writer, term report.Terminal) {
	report.Source(w, term, src.line(), src.Origin().WarningTexts)
}

// writeTraceSource is writeSource for an answer about all the sessions up to the
// chosen one. Of one session's warnings, it gives those that say that more are missing.
func (src *opened) writeTraceSource(w io.Writer, term report.Terminal) {
	if !src.Recorded {
		src.writeSource(w, term)
		return
	}
	report.Source(w, term, report.TraceLine(src.Origin(), src.via), src.Origin().WarningsOf(cluster.WarnOutOfDate))
}
