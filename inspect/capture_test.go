package inspect_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/trace"
)

// captured takes the events of one cluster's session for a capture of another's.
func captured(t *testing.T, events, input []string) *inspect.Inspector {
	session := *inspectYAML(t, strings.Join(events, "\n---\n")).Session()
	session.Input = inspectYAML(t, strings.Join(input, "\n---\n")).Session().Input
	session.Origin = cluster.Origin{Kind: cluster.FromProcess}
	in, err := inspect.New(&session, inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestACaptureIsProbedIfARerunAgrees(t *testing.T) {
	objects := []string{nodeYAML("node-a", ""), nodeYAML("node-b", ""), jobYAML("train", 0, 9, "")}
	answer := explainJob(t, captured(t, objects, objects), "train")
	if got := rootOrState(answer); got != string(inspect.PodTooLarge) || answer.Doubt != "" {
		t.Errorf("got %s with the doubt %q, want PodTooLarge and none", got, answer.Doubt)
	}
}

func TestACaptureIsBelievedOverARerun(t *testing.T) {
	job := jobYAML("train", 0, 1, "")
	open, tainted := []string{nodeYAML("node-a", ""), job}, []string{nodeYAML("node-a", "taints: [{key: repair, effect: NoSchedule}]"), job}

	answer := explainJob(t, captured(t, tainted, open), "train")
	warns := slices.ContainsFunc(answer.Notes, func(note string) bool { return strings.Contains(note, "ends differently") })
	if got := rootOrState(answer); got != string(inspect.NodeTaint) || answer.Doubt == "" || !warns {
		t.Errorf("got %s with the notes %q, want NodeTaint and a warning", got, answer.Notes)
	}
	if got := rootOrState(explainJob(t, captured(t, open, tainted), "train")); got != string(inspect.Schedulable) {
		t.Errorf("a job that the capture binds is %s, want Schedulable", got)
	}
}

func TestAQueuesRefusalThatACaptureCouldNotReadIsShown(t *testing.T) {
	objects := []string{nodeYAML("node-a", ""), jobYAML("train", 0, 1, "")}
	session := *captured(t, objects, objects).Session()
	refusal := trace.Verdict{Plugin: "custom", Outcome: trace.Reject, Code: trace.CodeUnreadable, Subject: "the plugin's reason"}
	session.Events = []trace.Event{{
		Kind: trace.KindAsk, Point: trace.PointAllocatable, Outcome: trace.Reject,
		Queue: "default", Job: "lab/train", Pod: "lab/train-0", Verdicts: []trace.Verdict{refusal},
	}}
	in, err := inspect.New(&session, inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	answer := explainJob(t, in, "train")
	if root := answer.Root(); root == nil || root.Code != inspect.NotModelled || root.Stage != inspect.StageShare || root.Plugin != "custom" {
		t.Errorf("it is %s with the causes %v: %s", answer.State, causeCodes(answer), answer.Verdict)
	}
}
