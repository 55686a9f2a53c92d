package livetest

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
)

const plainConfig = "actions: allocate\ntiers: [{plugins: [{name: gang}]}]"

func TestSchedulerIsFoundAnywhere(t *testing.T) {
	restore(t, cluster.New())
	d := schedulerDeployment{
		namespace: "batch", name: "prod-scheduler", image: "mirror.example:5000/vc-scheduler:v1.15.0", configMap: "prod-scheduler-configmap",
		args: []string{"--scheduler-name=gpu", "--scheduler-name", "cpu", "--default-queue=shared", "--node-selector=pool:a"}, replicas: 1, ready: 1,
	}
	// A ConfigMap of the usual name, which nothing mounts, must not be taken.
	apply(t, d.manifest(), d.configuration(plainConfig), stockScheduler.configuration("actions: enqueue"))
	in, origin := snapshot(t, cp.Admin.Kubeconfig)
	want := cluster.Setup{
		Config: plainConfig, ConfigMap: cluster.Key{Kind: cluster.KindConfigMap, Namespace: "batch", Name: "prod-scheduler-configmap"},
		SchedulerNames: []string{"gpu", "cpu"}, DefaultQueue: "shared", NodeSelector: []string{"pool:a"},
	}
	if !reflect.DeepEqual(in.Setup, want) || origin.Version != "v1.15.0" || origin.SchedulerDown != "" {
		t.Errorf("setup = %+v\norigin = %+v", in.Setup, origin)
	}
	wantWarnings(t, origin)

	_, origin = snapshot(t, newUser(t, "vcdebug-reader").Kubeconfig)
	wantWarnings(t, origin, "You may not read the scheduler's configuration, ConfigMap batch/prod-scheduler-configmap")

	t.Run("beside another", func(t *testing.T) {
		apply(t, stockScheduler.manifest())
		in, origin := snapshot(t, cp.Admin.Kubeconfig)
		wantWarnings(t, origin, "the scheduler volcano-system/volcano-scheduler. The cluster also has batch/prod-scheduler")
		chosen, origin := snapshot(t, cp.Admin.Kubeconfig, "--scheduler=prod-scheduler")
		wantWarnings(t, origin)
		if in.Setup.Config != "actions: enqueue" || !reflect.DeepEqual(chosen.Setup, want) {
			t.Errorf("by default %+v, chosen %+v", in.Setup, chosen.Setup)
		}
	})
}

func TestAStatefulSetIsFoundWithRightsInItsNamespaceAlone(t *testing.T) {
	restore(t, cluster.New())
	apply(t, strings.Replace(stockScheduler.manifest(), "kind: Deployment", "kind: StatefulSet", 1), stockScheduler.configuration(plainConfig))
	in, origin := snapshot(t, newUser(t, "default/vcdebug-reader", "volcano-system/vcdebug-reader").Kubeconfig)
	if origin.Version != "v1.15.1" || in.Setup.Config != plainConfig {
		t.Errorf("version %q, configuration %q", origin.Version, in.Setup.Config)
	}
}

func TestDoubtsAboutTheScheduler(t *testing.T) {
	changed := func(edit func(*schedulerDeployment)) string {
		d := stockScheduler
		edit(&d)
		return d.manifest()
	}
	running, usable := stockScheduler.manifest(), stockScheduler.configuration(plainConfig)
	for name, test := range map[string]struct {
		objects       []string
		warnings      []string
		doubts        []cluster.Doubt
		down, inForce string
	}{
		"another version": {
			objects: []string{usable, changed(func(d *schedulerDeployment) { d.image = "volcanosh/vc-scheduler:v1.9.0" })},
			doubts:  []cluster.Doubt{{Code: cluster.DoubtRelease, Subject: "v1.9.0"}}, inForce: plainConfig,
		},
		"no version": {
			objects: []string{usable, changed(func(d *schedulerDeployment) { d.image = "volcanosh/vc-scheduler:latest" })},
			doubts:  []cluster.Doubt{{Code: cluster.DoubtRelease}}, inForce: plainConfig,
		},
		"flags that are not modelled": {
			objects: []string{usable, changed(func(d *schedulerDeployment) { d.args = []string{"--plugins-dir=/p", "--csi-storage"} })},
			doubts: []cluster.Doubt{
				{Code: cluster.DoubtSetting, Subject: "--plugins-dir"},
				{Code: cluster.DoubtSetting, Kind: cluster.KindClaim, Subject: "--csi-storage"},
			},
			inForce: plainConfig,
		},
		"a provider's scheduler, with another key": {
			objects:  []string{strings.Replace(usable, cluster.ConfigKey, "default-scheduler.conf", 1)},
			warnings: []string{"No Deployment of the scheduler was found"}, inForce: plainConfig,
		},
		"a provider's scheduler, with two keys": {
			objects:  []string{strings.Replace(usable, cluster.ConfigKey, "a.conf: x, b.conf", 1)},
			warnings: []string{"No Deployment of the scheduler was found", "Nothing says which key"},
		},
		"scaled to zero": {
			objects: []string{usable, changed(func(d *schedulerDeployment) { d.replicas, d.ready = 0, 0 })},
			down:    "Deployment volcano-system/volcano-scheduler is scaled to 0", inForce: plainConfig,
		},
		"crashing": {
			objects: []string{usable, changed(func(d *schedulerDeployment) { d.ready = 0 }), `{apiVersion: v1, kind: Pod,
				metadata: {name: s-1, namespace: volcano-system, labels: {app: volcano-scheduler}}, spec: {containers: [{name: c, image: i}]},
				status: {containerStatuses: [{name: c, state: {waiting: {reason: CrashLoopBackOff}}}]}}`},
			down: "Deployment volcano-system/volcano-scheduler has no ready pod (s-1 is in CrashLoopBackOff)", inForce: plainConfig,
		},
		"a misspelt action": {
			objects:  []string{running, stockScheduler.configuration("actions: alocate")},
			warnings: []string{`there is no action "alocate"`},
		},
		"no YAML": {
			objects:  []string{running, stockScheduler.configuration("actions: [")},
			warnings: []string{"so an older configuration is in force"},
		},
		"no ConfigMap":  {objects: []string{running}, warnings: []string{"does not exist"}},
		"no Deployment": {objects: []string{usable}, warnings: []string{"No Deployment of the scheduler was found"}, inForce: plainConfig},
		"neither":       {warnings: []string{"No Deployment of the scheduler was found", "configuration was not found"}},
	} {
		t.Run(name, func(t *testing.T) {
			restore(t, cluster.New())
			apply(t, test.objects...)
			in, origin := snapshot(t, cp.Admin.Kubeconfig)
			wantWarnings(t, origin, test.warnings...)
			if test.inForce == "" {
				test.doubts = []cluster.Doubt{{Code: cluster.DoubtConfiguration}}
			}
			wantDoubts(t, origin, test.doubts...)
			if origin.SchedulerDown != test.down || in.Setup.Config != test.inForce {
				t.Errorf("down = %q, configuration = %q", origin.SchedulerDown, in.Setup.Config)
			}
		})
	}

	t.Run("--scheduler-conf settles a refused configuration", func(t *testing.T) {
		restore(t, cluster.New())
		apply(t, running, stockScheduler.configuration("actions: alocate"))
		path := filepath.Join(t.TempDir(), "older.conf")
		must(t, os.WriteFile(path, []byte(plainConfig), 0o600))
		in, origin := snapshot(t, cp.Admin.Kubeconfig, "--scheduler-conf", path)
		wantDoubts(t, origin)
		if wantWarnings(t, origin); in.Setup.Config != plainConfig {
			t.Errorf("configuration = %q", in.Setup.Config)
		}
	})
}
