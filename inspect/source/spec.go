package source

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/cluster/live"
)

// Spec describes a source: the first that is set of Files, Trace, SchedulerURL and Cluster.
type Spec struct {
	// Files are paths, or "-" for Stdin. Objects without a namespace get Namespace.
	Files []string
	Stdin io.Reader
	// Around, if set, describes the cluster that Files are applied to if they hold only
	// manifests. It is not called for files that are a cluster.
	Around func() (Spec, error)

	Trace string

	SchedulerURL string
	// Credentials are for SchedulerURL alone.
	Credentials transport.Config

	Cluster *rest.Config
	live.Options
	// Scheduler picks one of the cluster's schedulers, by name or "namespace/name".
	Scheduler string
	// Rerun prefers a re-run to the trace of that scheduler. Of Trace or SchedulerURL, it re-runs the session's input.
	Rerun bool

	// Session chooses a recorded session; 0 is the latest.
	Session uint64
	// AllowDamage opens a trace even if the chosen session is damaged. Its
	// input and origin are then empty.
	AllowDamage bool

	Overrides
}

// Overrides change the chosen session's input, which is then re-run. Each is
// unset while it is zero.
type Overrides struct {
	// Config is a scheduler configuration, and ConfigFile where it came from.
	Config, ConfigFile string
	Behavior           cluster.Behavior
	Seed               *uint64
	Now                time.Time
}

func (o Overrides) apply(in cluster.Input) cluster.Input {
	if o == (Overrides{}) {
		return in
	}
	if o.Config != "" {
		in.Setup.Config, in.Setup.ConfigFile, in.Setup.ConfigMap = o.Config, o.ConfigFile, cluster.Key{}
	}
	if o.Seed != nil {
		in.Seed = *o.Seed
	}
	in.Setup.Behavior = cmp.Or(o.Behavior, in.Setup.Behavior)
	in.Now = cmp.Or(o.Now, in.Now)
	in.CutOffs, in.Follow = nil, nil
	return in
}

// ReadKinds returns the descriptions in a user's file.
func ReadKinds(path string) (custom.Descriptions, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	kinds, err := custom.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, d := range kinds {
		if _, known := cluster.KindFor(d.APIVersion, d.Kind).Info(); known {
			return nil, fmt.Errorf("%s: %s of %s is read by rules of its own, and cannot be described", path, d.Kind, d.APIVersion)
		}
	}
	return kinds, nil
}
