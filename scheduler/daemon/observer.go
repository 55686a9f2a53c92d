package daemon

import (
	"context"
	"fmt"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/daemon/shadow"
	"github.com/vcdebug/vcdebug/trace"
)

// An observer is the role of a shadow: it compares, and acts on nothing.
type observer struct {
	*loop
	judge *shadow.Judge
}

func newObserver(l *loop) *observer {
	return &observer{l, shadow.NewJudge(shadow.Options{Grace: l.shadowGrace, Run: l.runOptions(), ScoresAll: l.sampling.scoresAll})}
}

func (*observer) begin(context.Context) error { return nil }

func (*observer) end(context.Context) {}

func (o *observer) before(s *scheduler.Scheduler) (*scheduler.Scheduler, error) {
	comparisons, evidence, err := o.judge.Review(s)
	if evidence != nil {
		o.keep(evidence, "this session is a re-run on the cluster as it was before Volcano's latest decisions")
	}
	o.report(comparisons, evidence)
	return s, err
}

func (o *observer) after(s *scheduler.Scheduler, result *scheduler.Result) {
	o.report(o.judge.Expect(s, result), result.Session)
}

func (o *observer) report(comparisons []shadow.Comparison, evidence *trace.Session) {
	for _, c := range comparisons {
		o.meter.Comparisons.WithLabelValues(string(c.Decision), string(c.Verdict)).Inc()
		if c.Verdict == shadow.Differed {
			o.note(trace.NoteShadow, c.Subject, fmt.Sprintf("%s; see session %d", c.Text, evidence.ID))
		}
	}
}
