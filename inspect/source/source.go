// Package source turns the flags that every reading command shares into the
// session that the command is about.
package source

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// Source is an opened source of facts. Close it when done.
type Source struct {
	// View is the chosen session.
	*View
	// Log holds the recorded sessions, the chosen one among them. It is nil
	// for a re-run.
	Log       trace.History
	Namespace Namespace

	// reruns is the history of a source without a log.
	reruns     trace.Memory
	firstRerun sync.Once
	follow     follower
	closers    []func()
}

// Namespace is where names are looked up.
type Namespace struct {
	// Name is that of -n, else of the cluster's context, else "default".
	Name string
	// Given is set for -n, and for a live cluster, where kubectl's rules apply.
	Given bool
	// All is set for -A.
	All bool
}

// Filter returns the one namespace to look in, or "" for all.
func (n Namespace) Filter() string {
	if n.Given && !n.All {
		return n.Name
	}
	return ""
}

// Open reads the source that the flags choose, which stays usable until ctx
// ends. If stderr is a terminal, it shows the progress of a slow read.
func (f *Flags) Open(ctx context.Context, stdin io.Reader, stderr io.Writer) (*Source, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	changes, err := f.overrides()
	if err != nil {
		return nil, err
	}
	s := &Source{Namespace: Namespace{
		Name: cmp.Or(*f.Kube.Namespace, metav1.NamespaceDefault), Given: *f.Kube.Namespace != "", All: f.AllNamespaces,
	}}
	switch {
	case len(f.Files) > 0:
		err = s.openFiles(stdin, f.Files, changes)
	case f.Trace != "":
		err = s.openTrace(f.Trace, f.Session)
	case f.SchedulerURL != "":
		err = s.openURL(ctx, f)
	default:
		err = s.openCluster(ctx, f, changes, stderr)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	if s.Recorded && changes.any() {
		s.View, s.Log, s.follow = s.rerunWith(changes), nil, nil
	}
	return s, nil
}

// FromInput returns the source that files with this content would be.
func FromInput(in cluster.Input, origin cluster.Origin) *Source {
	return &Source{View: viewOfFiles(in, origin, overrides{}), Namespace: Namespace{Name: metav1.NamespaceDefault}}
}

// FromTrace returns the source of --trace and --session.
func FromTrace(ctx context.Context, path string, session uint64) (*Source, error) {
	flags := NewFlags()
	flags.Trace, flags.Session = path, session
	return flags.Open(ctx, nil, io.Discard)
}

// Close ends the source's connections.
func (s *Source) Close() {
	for _, closer := range s.closers {
		closer()
	}
}

// At returns another of the recorded sessions.
func (s *Source) At(_ context.Context, id uint64) (*View, error) {
	if s.Log == nil {
		return nil, fmt.Errorf("%w: %d; a re-run has no recorded sessions", trace.ErrNoSession, id)
	}
	return recordedView(s.Log, id, s.via)
}

// History returns Log or, for a re-run, a history of its one session, to
// which [Source.Follow] adds.
func (s *Source) History() (trace.History, error) {
	if s.Log != nil {
		return s.Log, nil
	}
	return s.rerunHistory()
}

func (s *Source) rerunHistory() (*trace.Memory, error) {
	session, err := s.Session()
	if err != nil {
		return nil, err
	}
	// A history numbers what it is given, so it gets a copy.
	s.firstRerun.Do(func() { s.reruns.Add(new(*session)) })
	return &s.reruns, nil
}

func (s *Source) openFiles(stdin io.Reader, paths []string, changes overrides) error {
	in, origin, err := cluster.Reader{Stdin: stdin, Namespace: s.Namespace.Name}.Read(paths...)
	if err != nil {
		return err
	}
	s.View = viewOfFiles(in, origin, changes)
	return nil
}

func viewOfFiles(in cluster.Input, origin cluster.Origin, changes overrides) *View {
	if in = changes.apply(in); in.Now.IsZero() {
		in.Now = presentOf(in.Cluster)
	}
	// A snapshot must give the answers that its cluster gave.
	if origin.Kind != cluster.FromSnapshot || hasHandWritten(in.Cluster) {
		in = simulation.Reconcile(in)
	}
	return rerunView(in, origin)
}

func hasHandWritten(c *cluster.Cluster) bool {
	for o := range c.All() {
		if cluster.HandWritten(o) && cluster.KindOf(o) != cluster.KindNodeMetrics {
			return true
		}
	}
	return false
}

// overrides are the flags that change a session's input.
type overrides struct {
	*Flags
	config string
}

func (f *Flags) overrides() (overrides, error) {
	if f.SchedulerConf == "" {
		return overrides{Flags: f}, nil
	}
	config, err := ReadConfig(f.SchedulerConf)
	if err != nil {
		return overrides{}, fmt.Errorf("--scheduler-conf: %w", err)
	}
	return overrides{f, config}, nil
}

// ReadConfig returns the scheduler configuration in a file, if Volcano would accept it.
func ReadConfig(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	config := string(content)
	if strings.TrimSpace(config) == "" {
		return "", fmt.Errorf("%s is empty", path)
	}
	// People keep the file inside its ConfigMap, so take it from there too.
	if in, _, err := cluster.Parse(path, content); err == nil && in.Setup.Config != "" {
		config = in.Setup.Config
	}
	if _, err := scheduler.ParseConfig(config); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

func (o overrides) any() bool {
	return o.Flags != nil && (o.config != "" || o.Behavior != "" || o.Seed != nil || !o.Now.IsZero())
}

func (o overrides) apply(in cluster.Input) cluster.Input {
	if !o.any() {
		return in
	}
	if o.config != "" {
		in.Setup.Config, in.Setup.ConfigFile, in.Setup.ConfigMap = o.config, o.SchedulerConf, cluster.Key{}
	}
	if o.Seed != nil {
		in.Seed = *o.Seed
	}
	in.Setup.Behavior = cmp.Or(o.Behavior, in.Setup.Behavior)
	in.Now = cmp.Or(o.Now, in.Now)
	in.CutOffs = nil
	return in
}
