package cluster

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func programIn(t *testing.T, template string) *Program {
	t.Helper()
	var pod corev1.PodTemplateSpec
	if err := yaml.UnmarshalStrict([]byte(template), &pod); err != nil {
		t.Fatal(err)
	}
	return ProgramIn(pod.Labels, &pod.Spec)
}

func TestWhatIsAScheduler(t *testing.T) {
	for template, want := range map[string]string{
		"spec: {containers: [{image: nginx}]}":                                                                       "none",
		"spec: {containers: [{image: 'volcanosh/vc-controller-manager:v1.15.1'}]}":                                   "none",
		"spec: {containers: [{image: 'volcanosh/vc-agent-scheduler:v1.15.1'}]}":                                      "none",
		"spec: {containers: [{image: proxy}, {image: 'volcanosh/vc-scheduler:v1.9.0@sha256:0'}]}":                    "stock v1.9.0",
		"spec: {containers: [{image: 'all-in-one:v2', command: [/bin/vc-scheduler]}]}":                               "stock v2",
		"{metadata: {labels: {app: volcano-scheduler}}, spec: {containers: [{image: 'host:50/x'}]}}":                 "stock ",
		"spec: {containers: [{image: 'vcdebug-scheduler:v1', args: [--shadow=false]}]}":                              "ours vcdebug-scheduler v1",
		"spec: {containers: [{image: 'vcdebug-scheduler:v1', args: [--shadow]}]}":                                    "shadow vcdebug-scheduler v1",
		"spec: {containers: [{image: 'mirror/vcdebug-team/vc-scheduler:v1.15.1'}]}":                                  "stock v1.15.1",
		"{metadata: {labels: {app: volcano-scheduler}}, spec: {containers: [{image: 'corp/vcdebug/scheduler:v1'}]}}": "ours vcdebug-scheduler v1",
		"{metadata: {labels: {app: volcano-scheduler}}, spec: {containers: [{image: 'corp/volcano-vcdebug:v1'}]}}":   "ours vcdebug-scheduler v1",
	} {
		got := "none"
		switch d := programIn(t, template); {
		case d == nil:
		case d.Shadow:
			got = "shadow " + d.Version()
		case d.Ours:
			got = "ours " + d.Version()
		default:
			got = "stock " + d.Version()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", template, got, want)
		}
	}
}

func TestMountedConfiguration(t *testing.T) {
	const volumes = `[
		{name: whole, configMap: {name: a}},
		{name: renamed, configMap: {name: b, items: [{key: real, path: sub/shown}]}},
		{name: both, projected: {sources: [{configMap: {name: c, items: [{key: k, path: conf}]}}, {configMap: {name: d}}]}},
		{name: host, hostPath: {path: /etc}}]`
	for _, test := range []struct{ args, mounts, want string }{
		{"--scheduler-conf=/c/conf", "{name: whole, mountPath: /c/}", "a conf"},
		{"--scheduler_conf=/c/my_conf", "{name: whole, mountPath: /c}", "a my_conf"},
		{`'-c', '/vc-scheduler "--scheduler-conf=/c/conf"'`, "{name: whole, mountPath: /c}", "a conf"},
		{"--scheduler-conf, /c/conf", "{name: whole, mountPath: /c}", "a conf"},
		{"--scheduler-conf=/x, --scheduler-conf=c/conf", "{name: whole, mountPath: /c}", "a conf"},
		{`'-c', '/vc-scheduler --scheduler-conf="/c/conf" 2>&1'`, "{name: whole, mountPath: /c}", "a conf"},
		{"--scheduler-conf=/etc/file", "{name: whole, mountPath: /etc/file, subPath: key}", "a key"},
		{"--scheduler-conf=/c/sub/shown", "{name: renamed, mountPath: /c}", "b real"},
		{"--scheduler-conf=/c/conf", "{name: both, mountPath: /c}", "c k"},
		{"--scheduler-conf=/c/d/conf", "{name: whole, mountPath: /c/d}, {name: host, mountPath: /c}", "a conf"},
		{"--scheduler-conf=/c/other", "{name: renamed, mountPath: /c}", ""},
		{"--scheduler-conf=/config/conf", "{name: whole, mountPath: /c}", ""},
		{"--scheduler-conf=/c/conf", "{name: host, mountPath: /c}", ""},
	} {
		d := programIn(t, "spec: {containers: [{image: vc-scheduler, args: ["+test.args+"], volumeMounts: ["+test.mounts+"]}], volumes: "+volumes+"}")
		mount, found := d.ConfigMount()
		got := strings.TrimSpace(mount.ConfigMap + " " + mount.Key)
		if got != test.want || found != (got != "") || mount.Frozen != strings.Contains(test.mounts, "subPath") {
			t.Errorf("%s with %s: got %q, %t; want %q", test.args, test.mounts, got, found, test.want)
		}
	}
}

func TestHiddenFlags(t *testing.T) {
	for container, want := range map[string]bool{
		"args: [--logtostderr, -v=3, 2>&1]":                 false,
		"args: ['--kube-api-qps=$(QPS)']":                   false,
		"command: [sh, -c, 'exec /vc-scheduler -v=3']":      false,
		"command: [sh, -c, 'exec /vc-scheduler -v=3 $ALL']": true,
		"args: [--logtostderr, '$(FLAG)']":                  true,
		"command: [/start.sh]":                              true,
	} {
		if got := programIn(t, "spec: {containers: [{image: vc-scheduler, "+container+"}]}").HidesFlags(); got != want {
			t.Errorf("%s: got %t", container, got)
		}
	}
}

func TestFlagsThatAreNotModelled(t *testing.T) {
	for container, want := range map[string][]string{
		"args: [--scheduler-sharding-mode=none, --kube-api-qps=2000]":                          nil,
		"args: [--plugins-dir=/plugins]":                                                       {"--plugins-dir"},
		"args: [--plugins_dir, /plugins]":                                                      {"--plugins-dir"},
		"args: [--csi-storage]":                                                                {"--csi-storage"},
		"args: ['--scheduler-name=$(N)'], env: [{name: 'N', value: gpu}]":                      nil,
		"args: ['--scheduler-name=$(N)'], env: [{name: 'N', valueFrom: {}}]":                   {"a variable in --scheduler-name"},
		"args: [--csi-storage=false]":                                                          nil,
		"args: ['--feature-gates=A=true,PriorityClass=true', --scheduler-sharding-mode, hard]": {"--scheduler-sharding-mode=hard"},
		"args: [--feature-gates=PriorityClass=false, --feature-gates=A=true]":                  {"the feature gate PriorityClass=false"},
		"args: [--feature-gates=AllAlpha=false]":                                               {"the feature gate AllAlpha=false"},
		"args: ['--scheduler-name=$(NAME)']":                                                   {"a variable in --scheduler-name"},
		"env: [{name: MULTI_SCHEDULER_ENABLE, value: 'true'}]":                                 {"MULTI_SCHEDULER_ENABLE"},
	} {
		got := programIn(t, "spec: {containers: [{image: 'vc-scheduler:v1.15.2', "+container+"}]}").Unmodelled()
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", container, got, want)
		}
	}
}

func TestCommandLine(t *testing.T) {
	for args, want := range map[string]Setup{
		"--logtostderr -v=3 2>&1": {},
		"tini -- /vc-scheduler -h --unknown x --scheduler_name a --scheduler-name='b'": {SchedulerNames: []string{"a", "b"}},
		"--priority-class=false --default-queue q":                                     {NoPriorityClasses: true, DefaultQueue: "q"},
		"--priority-class=$(ON) --node-selector=a:b,c:d --default-queue":               {NodeSelector: []string{"a:b", "c:d"}},
		"--node-selector=pool=gpu --node-selector=role/worker: --scheduler-name=$(N)":  {},
	} {
		line := ParseCommandLine(strings.Fields(args))
		if got := line.Configure(Setup{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", args, got, want)
		}
	}
}

func TestAKubeletExpandsVariablesInFlags(t *testing.T) {
	p := programIn(t, `spec: {containers: [{image: vc-scheduler, args: ["--scheduler-name=$(NAME)-$(NAME)"],
		env: [{name: NAME, value: first}, {name: NAME, value: gpu}]}]}`)
	if got := p.Configure(Setup{}).SchedulerNames; !slices.Equal(got, []string{"gpu-gpu"}) {
		t.Errorf("got %q", got)
	}
}
