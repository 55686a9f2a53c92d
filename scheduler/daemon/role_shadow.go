package daemon

import (
	"context"
	"fmt"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/daemon/shadow"
	"github.com/vcdebug/vcdebug/trace"
)

// shadowRole compares, and acts on nothing.
type shadowRole struct {
	*loop
	judge *shadow.Judge
}

func newShadowRole(l *loop) *shadowRole {
	return &shadowRole{l, shadow.NewJudge(shadow.Options{Grace: l.shadowGrace, Run: l.runOptions(), ScoresAll: l.sampling.scoresAll})}
}

func (*shadowRole) begin(context.Context) error { return nil }

func (*shadowRole) end(context.Context) {}

func (o *shadowRole) before(s *scheduler.Scheduler) (*scheduler.Scheduler, error) {
	comparisons, evidence, err := o.judge.Review(s)
	if evidence != nil {
		evidence.Synthetic = trace.SyntheticEvidence
		o.keep(evidence, "this session is a re-run on the cluster as it was before Volcano's latest decisions")
	}
	o.report(comparisons, evidence)
	return s, err
}

func (o *shadowRole) after(s *scheduler.Scheduler, result *scheduler.Result) {
	o.report(o.judge.Expect(s, result), result.Session)
}

func (o *shadowRole) report(comparisons []shadow.Comparison, evidence *trace.Session) {
	for _, c := range comparisons {
		o.meter.Comparisons.WithLabelValues(string(c.Decision), string(c.Verdict)).Inc()
		if c.Verdict == shadow.Differed {
			o.note(trace.NoteShadow, c.Subject, fmt.Sprintf("%s; see session %d", c.Text, evidence.ID))
		}
	}
}
