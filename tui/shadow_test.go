package tui

import (
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
)

func TestAShadowsDifferenceIsCountedAndLeadsToItsStep(t *testing.T) {
	const words = "Volcano bound a pod with a rather long name to another node, which the shadow rules out: untolerated taint"
	sessions, dir := sessionsOf(t, demo.FS, "gang-of-six.yaml"), t.TempDir()
	choice, _ := lists.Find(sessions[1].Events, func(e trace.Event) bool { return e.Kind == trace.KindChoice })
	sessions[1].Comparisons = []trace.Comparison{
		{Topic: trace.TopicAdmit, Verdict: trace.Agreed, Job: choice.Job}, {Topic: trace.TopicBind, Verdict: trace.Agreed, Job: choice.Job},
		{Topic: trace.TopicNode, Verdict: trace.Differed, Job: choice.Job, Pod: choice.Pod, Text: words},
	}
	w, err := trace.NewWriter(dir, trace.WriterOptions{})
	for _, s := range sessions {
		if s.Origin.Kind = cluster.FromShadow; err == nil {
			err = w.Append(s)
		}
		if err == nil && len(s.Comparisons) > 0 {
			err = w.AppendNote(trace.Note{Kind: trace.NoteShadow, Subject: choice.Pod, Text: words})
		}
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	d := openTrace(t, dir, Options{Session: 2})
	d.keys(":sessions", "enter", "z")
	d.sees("2 agreed, 1 differed", "differed in 2: Volcano bound", "taint")
	d.keys("j", "enter")
	if e := d.stepper.at.Current(); d.top() != d.stepper.screen || d.session.Ref.ID != 2 || e.Kind != trace.KindChoice || e.Pod != choice.Pod {
		t.Errorf("it went to %+v:\n%s", e, d.text())
	}
}
