package rerun_test

import (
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
