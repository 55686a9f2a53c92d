package arbiter

import (
	"github.com/vcdebug/vcdebug/scheduler/formula"
	"github.com/vcdebug/vcdebug/scheduler/sandbox"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// A column scores the nodes for the pods of one shape. Scripts may read what
// a shape leaves out, such as a name, so its scores pass from one pod to the
// next only if the two agree on all that the scripts read.
type column struct {
	*plugin
	scripts []*script
	pod     *pod
	// consulted holds what the runs behind the current scores read.
	consulted   map[*readSet]bool
	cutOffsSeen int
	// runs holds len(scripts) entries for each node.
	runs []trace.ScriptRun
}

var _ interface {
	session.Scorer
	session.Normalizer
	session.ScriptRunner
} = (*column)(nil)

func (c *column) Normalize(scored session.ScoredNodes) bool {
	// A script that was stopped counts for no node, not just for the later ones.
	changed := c.cutOffsSeen != c.cutOffs
	c.cutOffsSeen = c.cutOffs
	if scored.Task != c.pod.task {
		previous := c.pod
		c.pod = newPod(scored.Task)
		for reads := range c.consulted {
			changed = changed || c.pod.answers(reads) != previous.answers(reads)
		}
	}
	if changed {
		clear(c.consulted)
	}
	return changed
}

// Score is the scripts' weighted mean, rounded down. One that fails still counts its weight.
func (c *column) Score(n *session.Node) float64 {
	var sum, weights int64
	runs := c.Runs(n)
	for i, script := range c.scripts {
		result := script.resultFor(c.pod, n)
		if result.reads != nil {
			c.consulted[result.reads] = true
		}
		runs[i] = result.run
		sum, weights = sum+int64(result.run.Result)*script.weight, weights+script.weight
	}
	return float64(sum / weights)
}

// Formula reads the runs that Score made, and runs no script.
func (c *column) Formula(n *session.Node, _ *vector.Space) formula.Expr {
	var parts []formula.Expr
	var weights int64
	for i, run := range c.Runs(n) {
		weights += c.scripts[i].weight
		parts = append(parts, formula.Figure(run.Script, float64(run.Result)).Times(formula.Figure("weight", float64(c.scripts[i].weight))))
	}
	return formula.Int(formula.Sum(parts...).Over(formula.Figure("weights", float64(weights))))
}

func (c *column) Runs(n *session.Node) []trace.ScriptRun {
	return c.runs[int(n.ID)*len(c.scripts):][:len(c.scripts)]
}

// A readSet is all that a run read of its pod. Equal sets share one address.
type readSet struct{ sandbox.Reads }

// A pod is a task as scripts see it, encoded only if that is needed.
type pod struct {
	task     *session.Task
	document *sandbox.Pod
	answered map[*readSet]string
}

func newPod(t *session.Task) *pod { return &pod{task: t} }

func (p *pod) encoded() *sandbox.Pod {
	if p.document == nil {
		p.document, p.answered = sandbox.NewPod(encodePod(p.task.Pod.Pod)), map[*readSet]string{}
	}
	return p.document
}

func (p *pod) answers(reads *readSet) string {
	if reads == nil {
		return ""
	}
	answers, known := p.answered[reads]
	if !known {
		answers = p.encoded().Answers(reads.Reads)
		p.answered[reads] = answers
	}
	return answers
}
