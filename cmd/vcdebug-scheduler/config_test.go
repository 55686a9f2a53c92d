package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
)

const onlyActions = "actions: \"enqueue, allocate, backfill\"\n"

// withoutGang is a valid beginning of the chart's configuration.
var withoutGang, _, _ = strings.Cut(profile.Default().HelmConfig, "  - name: gang")

// tooMany fits two nodes of 2 CPUs only in part.
var tooMany = gang{name: "many", pods: 3, cpus: 2}

func TestUnusableConfigurationStopsTheStart(t *testing.T) {
	r := newRig(t)
	r.addNodes(2, "a")
	r.apply(gang{name: "job", pods: 1, cpus: 1}.yaml())
	p := r.newReplica()
	refused := func(complaint string) {
		t.Helper()
		p.launch()
		r.until("it has ended", func() error { return has(p.process.Log(), "vcdebug-scheduler: --scheduler-conf ", complaint) })
		<-p.process.Exited()
		r.check(has(fmt.Sprint(p.process.Stop()), "exit status 1"))
	}
	for bad, complaint := range map[string]string{
		strings.Replace(profile.Default().HelmConfig, "tiers:", "tiers", 1): "yaml",
		strings.Replace(profile.Default().HelmConfig, "tiers:", "tier:", 1): "no plugin",
		onlyActions: "no plugin",
		"\n":        "empty",
	} {
		p.configure(bad)
		refused(complaint)
	}
	r.check(os.Remove(p.configuration))
	refused("no such file")
	r.wantBound("job", 0)
}

func TestHalfWrittenConfigurationIsNeverUsed(t *testing.T) {
	r := newRig(t)
	r.addNodes(2, "a", "b")
	r.apply(tooMany.yaml())
	p := r.newReplica().start()
	p.pass(1)

	// It is cut short in place, and left so.
	r.check(os.WriteFile(p.configuration, []byte(withoutGang), 0o600))
	backdate(t, p.configuration)
	p.awaitNote(trace.NoteConfiguration, "was refused", "half written")

	// Another is written in place, in two steps.
	beginning, _, _ := strings.Cut(evictingConfig, "  - name: gang")
	r.check(os.WriteFile(p.configuration, []byte(beginning), 0o600))
	time.Sleep(100 * time.Millisecond)
	r.check(os.WriteFile(p.configuration, []byte(evictingConfig), 0o600))
	p.awaitSession("the whole file is in force", func(s *trace.Session) error { return same(s.Input.Setup.Config, evictingConfig) })
	p.finish()
	r.wantBound("many", 0)
}

func TestStandbyTakesOverUnderTheLastGoodConfiguration(t *testing.T) {
	r := newRig(t)
	leader := r.newReplica(patientLease...).start()
	leader.pass(1)
	standby := r.newReplica(patientLease...).start()
	standby.configure(evictingConfig)
	r.until("the change is seen", func() error { return has(standby.process.Log(), "loaded the configuration") })
	standby.configure("actions: [")
	leader.finish()
	session := standby.awaitSession("it leads", func(*trace.Session) error { return nil })
	r.check(same(session.Input.Setup.Config, evictingConfig))
	standby.finish()
}

func TestConfigurationIsReloadedAndABadOneRefused(t *testing.T) {
	r := newRig(t)
	r.addNodes(4, "a")
	p := r.newReplica().start()
	inForce := func(config, warning string) {
		t.Helper()
		p.awaitSession("the configuration is in force", func(s *trace.Session) error {
			if warnings := strings.Join(s.Origin.WarningTexts, "\n"); has(warnings, warning) != nil || warning == "" && warnings != "" {
				return fmt.Errorf("the warnings are %q", warnings)
			}
			return same(s.Input.Setup.Config, config)
		})
	}
	p.configure(evictingConfig)
	inForce(evictingConfig, "")

	for bad, complaint := range map[string]string{
		"actions: [":       "yaml",
		"actions: allocat": "allocat",
		"":                 "empty",
		onlyActions:        "no plugin",
		unmodelledConfig:   "not implemented: numa-aware",
	} {
		p.configure(bad)
		p.awaitNote(trace.NoteConfiguration, "was refused", complaint, "the last good one stays in force")
		inForce(evictingConfig, complaint)
	}
	job := gang{name: "job", pods: 2, cpus: 1}
	r.apply(job.yaml())
	r.awaitRunning(job)

	r.apply(fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "conf", "namespace": "volcano-system"}, "data": {%q: %q}}`,
		cluster.ConfigKey, profile.Default().HelmConfig))
	p.configure(profile.Default().HelmConfig)
	inForce(profile.Default().HelmConfig, "")
	p.awaitSession("the ConfigMap is known", func(s *trace.Session) error { return same(s.Input.Setup.ConfigMap.Name, "conf") })
	p.finish()
}

const unmodelledConfig = "actions: allocate\ntiers: [{plugins: [{name: numa-aware}]}]"
