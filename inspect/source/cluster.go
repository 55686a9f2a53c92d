package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/vcdebug/vcdebug/cluster/live"
)

var errNoKubeconfig = errors.New("no cluster to read: no kubeconfig was found, or it has no current context.\n" +
	"Name one with --kubeconfig or --context, read files with -f, or try: kubectl vcdebug demo")

// openCluster prefers what the cluster's scheduler recorded to a re-run.
func (s *Source) openCluster(ctx context.Context, f *Flags, changes overrides, stderr io.Writer) error {
	meter := startProgress(stderr)
	defer meter.stop()

	client, err := s.connect(ctx, f, meter)
	if err != nil {
		return err
	}
	installation, err := client.Discover(ctx, f.Scheduler)
	if err != nil {
		return err
	}
	var warnings []string
	switch recorder := installation.Recorder(); {
	case recorder == nil && f.Session != 0:
		return fmt.Errorf("--session picks a recorded session, but no vcdebug-scheduler was found in %s", client)
	case recorder != nil && !f.Rerun:
		err := s.openRecorder(ctx, client, installation, f.Session)
		if err == nil || f.Session != 0 || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		warnings = []string{fmt.Sprintf("The trace of %s could not be used, so this is a re-run: %v.", recorder.Key, err)}
	}
	return s.openSnapshot(ctx, client, installation, changes, warnings)
}

func (s *Source) connect(ctx context.Context, f *Flags, meter *progress) (*live.Client, error) {
	loader := f.Kube.ToRawKubeConfigLoader()
	config, err := f.Kube.ToRESTConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoKubeconfig
	} else if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	name := cmp.Or(*f.Kube.Context, raw.CurrentContext)
	if *f.Kube.APIServer != "" || *f.Kube.ClusterName != "" {
		name = "" // The context no longer says which cluster this is.
	} else if name == "" && config.Host == clientcmd.ClusterDefaults.Server {
		// kubectl would go on to try a port of this machine.
		return nil, errNoKubeconfig
	}
	if s.Namespace.Name, _, err = loader.Namespace(); err != nil {
		return nil, fmt.Errorf("kubeconfig: %w", err)
	}
	s.Namespace.Given = true
	return live.Connect(ctx, config, live.Options{
		Context: name, Namespace: s.Namespace.Name, NamedNamespace: f.namedNamespace(), PageSize: f.ChunkSize, Progress: meter.add,
	})
}

func (s *Source) openSnapshot(ctx context.Context, client *live.Client, installation *live.Installation, changes overrides, warnings []string) error {
	config := live.Configuration{Text: changes.config, Given: true}
	if config.Text == "" {
		var err error
		if config, err = client.Configuration(ctx, installation.Scheduler); err != nil {
			return err
		}
	}
	snapshot, err := client.Snapshot(ctx, installation, config)
	if err != nil {
		return err
	}
	snapshot.Warn(warnings...)
	s.View = rerunView(changes.apply(snapshot.Input), snapshot.Origin)
	s.follow = (&watcher{source: s, client: client, snapshot: snapshot, config: config, changes: changes}).follow
	return nil
}
