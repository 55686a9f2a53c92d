package inspect

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// checkModelled finds the plugins and fields that the session left out.
func (d *diagnosis) checkModelled() {
	if d.only != nil && !d.in.schedules(d.only) {
		return
	}
	if at := d.recorded.skip(trace.CodeNotModelled); at != NoEvent {
		field := d.in.session.Events[at].Detail.(*trace.Skip).Subject
		d.answer.State, d.answer.Verdict = Pending, ""
		d.add(Cause{
			Code: NotModelled, Stage: StageModel, rank: rankUnseen, Event: at, Rule: trace.CodeNotModelled, Subject: field, Outlook: hopeless,
			Headline: fmt.Sprintf("it uses %s, which vcdebug-scheduler does not implement", field),
			Facts:    []string{"the job is left waiting rather than placed as if the field were absent"},
		})
		return
	}
	for _, at := range slices.Concat(d.outcome.events, d.probed.outline().warnings) {
		if warning, ok := d.outcome.session.Events[at].Detail.(*trace.Warning); ok {
			d.noteWarning(at, warning)
		}
	}
}

func (d *diagnosis) noteWarning(at int, warning *trace.Warning) {
	if d.isMoot(warning) {
		return
	}
	if origin := d.in.session.Origin; warning.Code == trace.CodeMetricsStale && origin.Kind == cluster.FromFiles && !origin.HandWritten {
		d.doubt("the nodes' metrics are older than the rest of the dump")
	}
	if warning.Code != trace.CodeNotModelled || d.in.session.Origin.Kind == cluster.FromScheduler {
		if note := sentence(warning.Message); !slices.Contains(d.answer.Notes, note) {
			d.note(note)
		}
		return
	}
	if d.probed != d.in {
		at = NoEvent
	}
	d.doubt(warning.Subject + " is not modelled")
	d.add(Cause{
		Code: NotModelled, Stage: StageModel, rank: rankNotModelled, Event: at, Rule: warning.Code, Subject: warning.Subject,
		Headline: warning.Message, Facts: []string{"the re-run leaves it out, so Volcano may decide otherwise"},
	})
}

// isMoot reports whether a warning adds nothing to the answer.
func (d *diagnosis) isMoot(warning *trace.Warning) bool {
	if warning.Code == trace.CodeUnreadable {
		// Every capture lacks some detail; these leave out whole parts.
		return !slices.Contains([]string{"the rest of the session", "other jobs", "the cache"}, warning.Subject)
	}
	return slices.ContainsFunc(d.answer.Causes, func(c Cause) bool { return c.Code == QueueTreeInvalid && c.Rule == warning.Code })
}
