package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/vcdebug/vcdebug/cluster"
	whatif "github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

func openFiles(ctx context.Context, spec Spec) (*Source, error) {
	reader := cluster.Reader{Stdin: spec.Stdin, Namespace: spec.Namespace, Kinds: spec.Kinds}
	if spec.Around != nil {
		spec.Around = sync.OnceValues(spec.Around)
		reader.ManifestNamespace = func() string {
			around, _ := spec.Around() // openAround reports the error.
			return cmp.Or(around.Namespace, spec.Namespace)
		}
	}
	in, origin, err := reader.Read(spec.Files...)
	if err != nil {
		return nil, err
	}
	if !origin.Manifests || origin.Kind != cluster.FromFiles || spec.Around == nil {
		return FromInput(spec.apply(in), origin), nil
	}
	origin.Warnings = origin.WarningsExcept(cluster.WarnMissingKinds)
	around, err := openAround(ctx, spec, origin.Written[0].Namespace)
	if err == nil {
		return around.with(in.Cluster, origin)
	}
	origin.Warn(cluster.WarnMissingKinds, fmt.Sprintf("%s holds no cluster, and none could be read to add it to: %v\n"+
		"Name one with --kubeconfig or --context, or add a saved one with another -f. To save it:\n"+
		"  kubectl vcdebug snapshot cluster.json", origin.Name, err))
	return FromInput(spec.apply(in), origin), ctx.Err()
}

// openAround takes a snapshot even of a cluster with a trace, which lacks kinds that a new workload meets.
func openAround(ctx context.Context, spec Spec, namespace string) (*Source, error) {
	around, err := spec.Around()
	if err != nil {
		return nil, err
	}
	around.Rerun, around.NamedNamespace = true, namespace
	return openCluster(ctx, around)
}

// with returns the source that a cluster would be once manifests are applied to it.
func (s *Source) with(manifests *cluster.Cluster, files cluster.Origin) (*Source, error) {
	base, err := s.Scheduler()
	if err != nil {
		return nil, err
	}
	origin := s.Origin()
	in, refused, err := whatif.Submit(base, origin, slices.DeleteFunc(slices.Collect(manifests.All()), cluster.Implied))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", files.Name, err)
	}
	for _, refusal := range refused {
		if slices.Contains(files.Written, refusal.Object.Key()) {
			return nil, errors.New(refusal.String())
		}
	}
	origin.Applied, origin.Written = files.Name, files.Written
	origin.Warnings = cluster.JoinWarnings(origin.Warnings, files.WarningsExcept(cluster.WarnDefaults))
	origin.Warn(cluster.WarnRefused, lists.Map(refused, whatif.Refusal.String)...)
	return rerun(in, origin, new(trace.Memory)), nil
}
