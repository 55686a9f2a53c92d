package rerun_test

import (
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/scheduler"
)

func TestARecordedCutOffIsNotBlamedOnTheChange(t *testing.T) {
	in, origin, err := demo.Read("busy-node.yaml", "busy-node-arbiter.yaml")
	if err != nil {
		t.Fatal(err)
	}
	in.CutOffs = []cluster.CutOff{{Script: "default/idle-cpu", Reason: "too slow"}}
	base, err := scheduler.Prepare(in)
	if err != nil {
		t.Fatal(err)
	}
	scenario := rerun.Scenario{Patch: []string{"node/busy={metadata: {labels: {rack: a}}}"}}
	answer, err := scenario.Settle(t.Context(), base, origin)
	if err != nil {
		t.Fatal(err)
	}
	if len(answer.Jobs) > 0 {
		t.Errorf("a label that nothing reads changes %+v", answer.Jobs)
	}
}

func TestChangesThatCannotBeMadeAreRefused(t *testing.T) {
	in, origin, err := demo.Cluster()
	if err != nil {
		t.Fatal(err)
	}
	base, err := scheduler.Prepare(in)
	if err != nil {
		t.Fatal(err)
	}
	for want, scenario := range map[string]rerun.Scenario{
		`node "queue/default" not found`: {AddNodes: []string{"queue/default"}},
		`node "gpu-9" not found`:         {Drain: []string{"node/gpu-1", "node/gpu-9"}},
		"spec.minAvailable":              {Patch: []string{"vcjob/backup={spec: {minAvailable: -4}}"}},
		"the result is another object":   {Patch: []string{"vcjob/backup={apiVersion: batch/v1}"}},
	} {
		if _, err := scenario.Settle(t.Context(), base, origin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", scenario, err, want)
		}
	}
}
