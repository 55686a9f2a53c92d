//go:build linux && (amd64 || arm64)

package capture

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

func TestCapture(t *testing.T) {
	eachScheduler(t, func(t *testing.T, r *rig) {
		t.Run("decisions", r.testDecisions)
		t.Run("one job", r.testFocus)
		t.Run("command", r.testCommand)
		t.Run("prompt", r.testPrompt)
		t.Run("endings", r.testEndings)
	})
}

// testDecisions captures while testdata/arrivals.yaml is scheduled.
func (r *rig) testDecisions(t *testing.T) {
	before := r.binds(t)
	captured, err := r.captureWhile(t, r.start(t), func(stop func()) {
		must(t, r.Apply(t.Context(), fixture(t, "arrivals.yaml")))
		r.await(t, func() error {
			// Six of train, and one each of idle and quota.
			if bound := len(r.binds(t)) - len(before); bound < 8 {
				return fmt.Errorf("%d pods are bound", bound)
			}
			return r.evicted(t, "lab", "filler-0")
		})
		// Only a later session shows that the one before it has ended.
		r.bindCanary(t)
		r.bindCanary(t)
		stop()
	})
	must(t, err)
	t.Logf("%d sessions: %+v", captured.Whole, captured.Outcome)
	if captured.Ending != probe.Interrupted {
		t.Fatalf("the capture ended with %+v", captured.Outcome)
	}
	r.stillSchedules(t)
	sessions := captured.Sessions[:captured.Whole]

	bound := r.binds(t)
	commits, evictions := decisions(sessions)
	maps.DeleteFunc(bound, func(pod, _ string) bool { return before[pod] != "" || strings.Contains(pod, "canary") })
	maps.DeleteFunc(commits, func(pod, _ string) bool { return strings.Contains(pod, "canary") })
	if diff := cmp.Diff(bound, commits); diff != "" {
		t.Errorf("binds (-API server +capture):\n%s", diff)
	}
	if !slices.Equal(evictions, []string{"lab/filler-0"}) {
		t.Errorf("captured the evictions %v", evictions)
	}
	for _, s := range sessions {
		pod := s.Input.Cluster.Pods().Named("lab/secretive")
		if pod == nil {
			t.Fatal("want the pod lab/secretive")
		}
		// A snapshot would hide a leak, since it trims too.
		held, err := json.Marshal([]any{s.Input.Setup, s.Origin, pod.ObjectMeta, pod.Spec.PodSpec, s.Events})
		if must(t, err); bytes.Contains(held, []byte("s3cr3t")) {
			t.Fatalf("the capture holds a secret: %s", held)
		}
	}
	expectSteps(t, sessions)
	if r.traceDir != "" {
		r.expectOwnTrace(t, sessions)
	} else {
		expectScoresOfRerun(t, sessions)
		for _, s := range sessions {
			expectAgreement(t, s)
		}
	}
}

func decisions(sessions []*trace.Session) (binds map[string]string, evictions []string) {
	binds = map[string]string{}
	for _, s := range sessions {
		for d := range s.Decisions() {
			switch d.Kind {
			case trace.KindAllocate:
				binds[d.Pod] = d.Node
			case trace.KindEvict:
				evictions = append(evictions, d.Pod)
			}
		}
	}
	return binds, slices.Compact(evictions)
}

// steps words the events that the fixtures were written to bring about.
func steps(s *trace.Session) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, e := range s.Events {
		for _, v := range e.Verdicts {
			if e.Kind == trace.KindAsk && v.Outcome == trace.Reject {
				line := fmt.Appendf(nil, "%s %s: %s %s", e.Job, e.Point, v.Plugin, v.Code)
				for _, l := range v.Limits {
					line = fmt.Appendf(line, " %s %v+%v>%v", l.Resource, l.Wanted, l.Held, l.Bound)
				}
				add("%s", line)
			}
		}
		switch d := e.Detail.(type) {
		case *trace.Open:
			add("actions %v", d.Actions)
		case *trace.Registration:
			add("tier %d has %s", d.Tier, d.Plugin)
		case *trace.QueueState:
			add("%s deserves %v cpu", e.Queue, d.Deserved.Of("cpu"))
		case *trace.Skip:
			add("%s skipped: %s %s", e.Job, d.Code, d.Subject)
		case *trace.Statement:
			add("%s %s of %d", e.Job, e.Kind, len(d.Operations))
		case *trace.JobStatus:
			add("%s is %s", e.Job, d.Phase)
		case *trace.Filter:
			for _, tally := range d.Refused {
				add("%s refused by %d: %s", e.Job, tally.Nodes, s.Refusals[tally.Refusal][0].Code)
			}
		}
	}
	return lines
}

func expectSteps(t *testing.T, sessions []*trace.Session) {
	t.Helper()
	var seen []string
	for _, s := range sessions {
		seen = append(seen, steps(s)...)
	}
	slices.Sort(seen)
	seen = slices.Compact(seen)
	for _, want := range []string{
		"actions [enqueue allocate preempt backfill]", "tier 1 has gang", "tier 2 has binpack", "capped deserves 2 cpu",
		"lab/lost skipped: QueueMissing nowhere",
		"lab/greedy JobEnqueueable: proportion QueueLimit cpu 3+0>2",
		"lab/quota Allocatable: proportion QueueShare cpu 2+2>2",
		"lab/short JobValid: gang TooFewPods pods 2+0>1",
		"lab/claimant PrePredicate: predicates ClaimMissing",
		"lab/train JobReady: gang TooFewPods pods 3+0>2",
		"lab/train refused by 1: Taint", "lab/train commit of 3", "lab/train commit of 1", "lab/train is Running",
		"lab/wide refused by 4: Insufficient", "lab/wide discard of 1", "lab/wide is Inqueue",
		"lab/idle commit of 1", "lab/urgent commit of 2",
	} {
		if !slices.Contains(seen, want) {
			t.Errorf("the capture lacks %q", want)
		}
	}
	if t.Failed() {
		t.Logf("it has:\n%s", strings.Join(seen, "\n"))
	}
}

// expectOwnTrace compares each session with the one that the process recorded.
func (r *rig) expectOwnTrace(t *testing.T, sessions []*trace.Session) {
	t.Helper()
	for _, captured := range sessions {
		var id uint64
		_, number, _ := strings.Cut(captured.Origin.Name, "its session ")
		_, err := fmt.Sscan(number, &id)
		must(t, err)
		var recorded *trace.Session
		r.await(t, func() error {
			log, err := trace.OpenLog(r.traceDir)
			if err == nil {
				recorded, err = log.Session(id)
			}
			return err
		})
		if !bytes.Equal(trace.EncodeEvents(recorded), trace.EncodeEvents(captured)) {
			t.Fatalf("session %d: events (-recorded +captured):\n%s", id, cmp.Diff(recorded.Events, captured.Events))
		}
		if diff := cmp.Diff(inputText(t, recorded), inputText(t, captured)); diff != "" {
			t.Fatalf("session %d: input (-recorded +captured):\n%s", id, diff)
		}
		must(t, scheduler.Verify(captured))
	}
}

func inputText(t *testing.T, s *trace.Session) string {
	var text strings.Builder
	must(t, cluster.WriteSnapshot(&text, s.Input, cluster.Origin{}))
	return text.String()
}

// expectScoresOfRerun checks what was read of stock Volcano, which has no trace
// of its own, against a re-run of the input that was read with it. Only a
// session's first scores are free of its random choices.
func expectScoresOfRerun(t *testing.T, sessions []*trace.Session) {
	t.Helper()
	compared := 0
	for _, captured := range sessions {
		s, err := scheduler.Prepare(captured.Input)
		must(t, err)
		want, got := firstScores(s.Run(scheduler.Options{}).Session), firstScores(captured)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("first scores (-re-run +captured):\n%s", diff)
		}
		compared += len(got)
	}
	if compared == 0 {
		t.Error("no scores were captured")
	}
}

func firstScores(s *trace.Session) (scores []string) {
	at := slices.IndexFunc(s.Events, func(e trace.Event) bool { return e.Kind == trace.KindScore })
	if at < 0 {
		return nil
	}
	var preempts bool
	for _, e := range s.Events[:at] {
		if action, ok := e.Detail.(*trace.Action); ok {
			preempts = action.Name == "preempt"
		}
	}
	for _, row := range s.Table(at - 1).Rows {
		// In preempt, Volcano does not test again the nodes that no eviction could open.
		if preempts && row.Fit.Refused() {
			continue
		}
		scores = append(scores, fmt.Sprintf("%s on %s: %.6f", s.Events[at].Pod, row.Node, row.Total))
	}
	return scores
}

func (r *rig) testFocus(t *testing.T) {
	budget := ample
	budget.Sessions = 2
	captured := r.capture(t, Request{Focus: "lab/wide", Budget: budget})
	if captured.Ending != probe.Complete || captured.Whole != 2 || len(captured.Sessions) != 2 {
		t.Fatalf("got %d sessions and %+v", len(captured.Sessions), captured.Outcome)
	}
	s, filters := captured.Sessions[1], 0
	expectAgreement(t, s)
	if slices.Contains(s.Origin.Unread, cluster.KindAttachment) {
		t.Error("the volume attachments were not read")
	}
	for i, e := range s.Events {
		if e.Kind == trace.KindTurn && e.Job != "lab/wide" {
			t.Errorf("%s has a turn", e.Job)
		}
		// The evicting actions leave out the nodes that no eviction could open.
		if action, ok := e.Detail.(*trace.Action); ok && action.Name == "preempt" {
			break
		}
		if table := s.Table(i); table != nil {
			if filters++; len(table.Rows) != len(s.Nodes) {
				t.Errorf("the table of %s has %d of %d nodes", e.Pod, len(table.Rows), len(s.Nodes))
			}
		}
	}
	if filters == 0 {
		t.Errorf("the job's pods were not followed: %q", steps(s))
	}
}
