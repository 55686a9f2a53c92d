package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/fixtures/scale"
)

// A binder starts to bind the pods of an input. Its process is nil if it has none.
type binder func(context.Context, *controlplane.ControlPlane, cluster.Input) (*controlplane.Process, error)

// binding times each scheduler from its start until every pod is seen bound.
func (t *trial) binding(ctx context.Context) error {
	const work = "Binding, burst"
	in := scale.Build(scale.Burst, t.nodes)
	own, err := t.timeBinder(ctx, in, t.startOwn)
	if err != nil {
		return err
	}
	t.print(row{
		work: work, own: own, target: "200 MB", met: !own.Unfinished && own.Peak < 200*megabyte,
		notes: []string{fmt.Sprintf("%d pods through a real API server, start-up included", in.Cluster.Pods().Len())},
	})
	var failures []error
	for _, peer := range []struct {
		name, target, note string
		speedup            float64
		runs               bool
		start              binder
	}{
		{"Volcano", "2×", "the same configuration", 2, t.withPeers && os.Getenv(controlplane.VolcanoScheduler) != "", startVolcano},
		{"kube-scheduler", "ahead", "no gangs; Volcano's request limits", 1, t.withPeers, t.startKubeScheduler},
		{"bare client", "", "only binds: the limit", 0, true, bindDirectly},
	} {
		if !peer.runs {
			continue
		}
		r := row{work: work, own: own, peerName: peer.name, target: peer.target, notes: []string{peer.note}}
		if r.peer, err = t.timeBinder(ctx, in, peer.start); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", peer.name, err))
			continue
		}
		r.met = r.speedup() >= peer.speedup
		t.print(r)
	}
	return errors.Join(failures...)
}

func (t *trial) timeBinder(ctx context.Context, in cluster.Input, start binder) (cost, error) {
	cp, err := serve(ctx, in.Cluster)
	if err != nil {
		return cost{}, err
	}
	defer cp.Stop()
	binds, err := watchBinds(ctx, cp)
	if err != nil {
		return cost{}, err
	}
	defer binds.Stop()
	// The binds are counted meanwhile, or the API server would drop the watch.
	counted := make(chan error, 1)
	go func() { counted <- awaitBinds(binds, in.Cluster.Pods().Len()) }()

	started := time.Now()
	process, err := start(ctx, cp, in)
	if err != nil {
		return cost{}, err
	}
	var exited <-chan struct{}
	if process != nil {
		exited = process.Exited()
	}
	var c cost
	select {
	case err = <-counted:
	case <-time.After(t.patience):
		c.Unfinished = true
	case <-exited:
		err = fmt.Errorf("the scheduler ended:\n%s", process.Tail())
	}
	if c.Time = time.Since(started); process != nil {
		c.Peak = peakOfRunning(process.Pid)
	}
	return c, err
}

// watchBinds reports each pod as added when it gets a node.
func watchBinds(ctx context.Context, cp *controlplane.ControlPlane) (watch.Interface, error) {
	client, err := metadata.NewForConfig(cp.Admin.Config)
	if err != nil {
		return nil, err
	}
	const bound = "spec.nodeName!="
	pods := client.Resource(corev1.SchemeGroupVersion.WithResource("pods"))
	list, err := pods.List(ctx, metav1.ListOptions{FieldSelector: bound})
	if err != nil {
		return nil, err
	}
	return watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = bound
			return pods.Watch(ctx, options)
		},
	})
}

func awaitBinds(binds watch.Interface, left int) error {
	for event := range binds.ResultChan() {
		if event.Type == watch.Added {
			if left--; left == 0 {
				return nil
			}
		}
	}
	return fmt.Errorf("the watch ended with %d pods unbound", left)
}

func (t *trial) startOwn(_ context.Context, cp *controlplane.ControlPlane, in cluster.Input) (*controlplane.Process, error) {
	dir, err := os.MkdirTemp(t.dir, "scheduler-")
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, cluster.ConfigKey)
	if err := os.WriteFile(config, []byte(in.Setup.Config), 0o600); err != nil {
		return nil, err
	}
	return cp.Run("vcdebug-scheduler", t.program("vcdebug-scheduler"),
		"--kubeconfig="+cp.Admin.Kubeconfig, "--leader-elect=false", "--scheduler-conf="+config,
		"--trace-dir="+filepath.Join(dir, "trace"), "--trace-address="+controlplane.FreeAddress())
}

func startVolcano(_ context.Context, cp *controlplane.ControlPlane, in cluster.Input) (*controlplane.Process, error) {
	return cp.StartVolcanoScheduler(in.Setup.Config)
}

// kubeSchedulerConfig lifts the default of 50 requests a second, which would
// be all that is measured.
const kubeSchedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaderElect: false}
clientConnection: {kubeconfig: %q, qps: 2000, burst: 2000}
profiles: [{schedulerName: volcano}]
`

func (t *trial) startKubeScheduler(_ context.Context, cp *controlplane.ControlPlane, _ cluster.Input) (*controlplane.Process, error) {
	config := filepath.Join(t.dir, "kube-scheduler.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, kubeSchedulerConfig, cp.Admin.Kubeconfig), 0o600); err != nil {
		return nil, err
	}
	return cp.StartKubeScheduler("--config=" + config)
}

// bindDirectly deals the pods out over the nodes, deciding nothing.
func bindDirectly(ctx context.Context, cp *controlplane.ControlPlane, in cluster.Input) (*controlplane.Process, error) {
	const concurrency = 64
	config := rest.CopyConfig(cp.Admin.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	pods, nodes := in.Cluster.Pods(), in.Cluster.Nodes()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for i := 0; i < pods.Len() && ctx.Err() == nil; i++ {
		pod, node := pods.At(i), nodes.At(i%nodes.Len())
		group.Go(func() error {
			return client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
				ObjectMeta: metav1.ObjectMeta{Name: pod.Name},
				Target:     corev1.ObjectReference{Kind: "Node", Name: node.Name},
			}, metav1.CreateOptions{})
		})
	}
	return nil, group.Wait()
}
