package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBadCommandLines(t *testing.T) {
	// Nothing here may find a cluster.
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		backdate(t, path)
		return path
	}
	const accepted = "not in a pod; pass --kubeconfig"
	for _, c := range []struct{ args, complaint string }{
		{"", accepted},
		{"--leader-elect false", `unexpected argument "false"`},
		{"--sheduler-name=x", "unknown flag: --sheduler-name"},
		{"--schedule-period=0", "--schedule-period must be positive"},
		{"--kube-api-burst=0", "--kube-api-burst must be positive"},
		{"--trace-retention=500m", "give a size of at least 64Ki"},
		{"--trace-retention=lots", `invalid argument "lots"`},
		{"--trace-dir=", "--trace-dir must name a folder"},
		{"--trace-address=11252", "takes HOST:PORT"},
		{"--trace-address=:11252", "not on loopback, which requires --tls-cert-file"},
		{"--trace-address=0.0.0.0:11252", "not on loopback"},
		{"--trace-address=[::1]:11252", accepted},
		{"--trace-authenticate", "requires --tls-cert-file"},
		{"--tls-cert-file=x", "go together"},
		{"--node-selector=a=b --enable-metrics true --feature-gates= --feature-gates=CSIStorage=false,", accepted},
		{"--feature-gates=AllAlpha=false", "not implemented: the feature gate AllAlpha=false"},
		{"--allow-unmodelled --scheduler-conf=" + file("actions: allocate, rebalance"), `there is no action "rebalance"`},
		{"--leader-elect-resource-lock=configmaps", "must be leases"},
		{"--plugins-dir=/plugins --scheduler-sharding-mode=hard", "not implemented: --plugins-dir, --scheduler-sharding-mode=hard"},
		{"--plugins-dir=/plugins --allow-unmodelled", accepted},
		{"--feature-gates=SchedulingGatesQueueAdmission=true", "not implemented: the feature gate SchedulingGatesQueueAdmission=true"},
		{"--feature-gates=SidecarContainers=true,CSIStorage=false", accepted},
		{"--feature-gates=SidecarContainers=maybe", "must be true or false"},
		{"--scheduler-conf=" + file(unmodelledConfig), "not implemented: numa-aware; pass --allow-unmodelled"},
		{"--allow-unmodelled --scheduler-conf=" + file(unmodelledConfig), accepted},
		{"--scheduler-conf=" + file("actions: ["), "yaml"},
		{"--discreet-events", accepted},
		{"--disable-default-scheduler-config", "requires --scheduler-conf"},
		{"--kubeconfig=" + file("{"), "finding the API server"},
		{"--alsologtostderr --log_dir= --log-flush-frequency=5s --vmodule=x=1 -v 0 --resync-period=1m --cache-dumper=false 2>&1", accepted},
	} {
		if err := schedule(strings.Fields(c.args), io.Discard); err == nil || !strings.Contains(err.Error(), c.complaint) {
			t.Errorf("%s: got %v, want %q", c.args, err, c.complaint)
		}
	}
}

func TestManualListsEveryFlagThatHelpShows(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "scheduler.md"))
	if err != nil {
		t.Fatal(err)
	}
	var help strings.Builder
	if err := schedule([]string{"--help"}, &help); err != nil {
		t.Fatal(err)
	}
	flags := 0
	for line := range strings.Lines(help.String()) {
		if flag, found := strings.CutPrefix(line, "      --"); found {
			flags++
			if name := "`--" + strings.Fields(flag)[0]; !strings.Contains(string(manual), name) {
				t.Errorf("docs/scheduler.md lacks %s`", name)
			}
		}
	}
	if flags == 0 {
		t.Errorf("the help shows no flag:\n%s", help.String())
	}
}
