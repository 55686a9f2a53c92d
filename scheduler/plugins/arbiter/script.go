package arbiter

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/sandbox"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	// maxWeight keeps the weighted sum within an int64.
	maxWeight = 1 << 40
	// keptResults bounds the results remembered for each script and node.
	keptResults = 16
)

// A script is a Score within one session.
type script struct {
	*plugin
	name, source string
	weight       int64

	// started counts the runs, which is how a cut-off names one.
	started int
	spent   time.Duration
	// stopped, once set, is the error of every further node.
	stopped string
	warned  bool

	results  map[int32][]result
	readSets map[string]*readSet
}

// A result is a run with all that it depended on.
type result struct {
	run trace.ScriptRun
	// reads is nil if the run never looked at the pod.
	reads   *readSet
	answers string
	// requested is nil if the run never looked at it.
	requested *sandbox.Requested
}

func (p *plugin) newScript(score *cluster.Score) *script {
	return &script{
		plugin: p, name: cluster.NameOf(score), source: score.Spec.Logic, weight: min(score.Spec.Weight, maxWeight),
		results: map[int32][]result{}, readSets: map[string]*readSet{},
	}
}

// resultFor runs the script, unless an earlier run saw all the same.
func (sc *script) resultFor(p *pod, n *session.Node) result {
	if sc.stopped != "" {
		return result{run: trace.ScriptRun{Node: n.ID, Script: sc.name, Error: sc.stopped}}
	}
	requested := sandbox.Requested{Millicores: int64(n.NonZeroRequested[vector.CPU]), Bytes: int64(n.NonZeroRequested[vector.Memory])}
	earlier := sc.results[n.ID]
	for _, r := range slices.Backward(earlier) {
		if (r.requested == nil || *r.requested == requested) && p.answers(r.reads) == r.answers {
			return r
		}
	}
	outcome := sc.run(p, n, requested)
	r := result{run: trace.ScriptRun{Node: n.ID, Script: sc.name, Result: outcome.Result, Error: outcome.Error, Console: outcome.Console}}
	switch {
	case outcome.CutOff != "":
		r.run.Error = "cut off: " + outcome.CutOff
		sc.stopped = r.run.Error
		sc.cutOffs++
		sc.s.Warn(trace.CodeScriptFailed, sc.name,
			"the Score %s is cut off, and gives 0 for the rest of the session: %s", sc.name, outcome.CutOff)
	case outcome.Unparsable:
		sc.stopped = outcome.Error
		sc.s.Warn(trace.CodeScriptFailed, sc.name, "the Score %s gives every node 0: %s", sc.name, outcome.Error)
	case outcome.Error != "" && !sc.warned:
		sc.warned = true
		sc.s.Warn(trace.CodeScriptFailed, sc.name, "the Score %s fails, first on %s: %s", sc.name, n.Name(), outcome.Error)
	}
	r.reads = sc.intern(outcome.Reads)
	r.answers = p.answers(r.reads)
	if outcome.ReadRequested {
		r.requested = new(requested)
	}
	sc.results[n.ID] = append(earlier[max(len(earlier)+1-keptResults, 0):], r)
	return r
}

// run is the one place where timing enters a session, and records it if it does.
func (sc *script) run(p *pod, n *session.Node, requested sandbox.Requested) sandbox.Outcome {
	number := sc.started
	sc.started++
	for _, given := range sc.s.CutOffs {
		if given.Script == sc.name && given.Run <= number {
			return sandbox.Outcome{CutOff: cmp.Or(given.Reason, "the input says so")}
		}
	}
	node := sc.jsonOf(n)
	identity := fnv.New64a()
	fmt.Fprint(identity, sc.s.Index.Input.Seed, " ", sc.name, " ", n.Name())
	outcome := sandbox.Run(&sandbox.Call{
		Source: sc.source, Pod: p.encoded().JSON, Node: node.raw, Indicants: node.indicants, Requested: requested,
		Now: sc.s.Now(), Seed: identity.Sum64(), Limits: sc.limits,
	})
	sc.spent += outcome.Spent
	if sc.spent > sc.sessionLimit && !sc.s.Options.Replay {
		outcome = sandbox.Outcome{CutOff: fmt.Sprintf("its runs in one session took more than %v", sc.sessionLimit)}
	}
	if outcome.CutOff != "" {
		// An earlier cut-off supersedes any that the input names for later.
		others := slices.DeleteFunc(slices.Clone(sc.s.CutOffs), func(c cluster.CutOff) bool { return c.Script == sc.name })
		sc.s.CutOffs = slices.Concat(others, []cluster.CutOff{{Script: sc.name, Run: number, Reason: outcome.CutOff}})
	}
	return outcome
}

func (sc *script) intern(reads sandbox.Reads) *readSet {
	if len(reads) == 0 {
		return nil
	}
	key := fmt.Sprint(reads)
	if sc.readSets[key] == nil {
		sc.readSets[key] = &readSet{reads}
	}
	return sc.readSets[key]
}
