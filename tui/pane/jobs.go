package pane

import (
	"cmp"
	"fmt"

	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
	"github.com/vcdebug/vcdebug/tui/draw"
	"github.com/vcdebug/vcdebug/tui/state"
)

// Jobs lists each job's phase and its pods by status.
func (p *Position) Jobs() Rows {
	jobs := &p.State.Jobs
	return Rows{
		Len:     jobs.Len(),
		Empty:   "The session knows no job.",
		Columns: []draw.Column{Shrinking("JOB", 16), optional(Column("QUEUE")), Column("PHASE"), figure("MIN"), Shrinking("PODS", 28)},
		Cells:   p.jobCells,
		Key:     func(row int) string { return jobs.Name(row) + " " + p.Owner(jobs.Name(row)) },
		Target:  func(row int) Target { return Target{Kind: Job, Name: jobs.Name(row)} },
		Mark:    func(row int) draw.Line { return changeMarkIf(changedJob(jobs.At(row, p.Step))) },
		Follow: func() (int, bool) {
			row, _ := follow(jobs, p.Step, p.Current().Job)
			for _, row := range jobs.Changed(p.Step) {
				if changedJob(jobs.At(row, p.Step)) {
					return row, true
				}
			}
			return row, false
		},
	}
}

func changedJob(job state.Value[state.Job]) bool { return job.Now != job.Was }

func (p *Position) jobCells(row int) []draw.Line {
	job := p.State.Jobs.At(row, p.Step)
	minimum := unknown
	if job.Now.Known {
		minimum = count(job.Now.Minimum)
	}
	return []draw.Line{
		subject(p.Owner(job.Name), job.Name == p.Current().Job), draw.Plain.Text(job.Now.Queue),
		value(phase(job.Now), phase(job.Was)), value(minimum, minimum), podCounts(job),
	}
}

func phase(job state.Job) string { return cmp.Or(string(job.Phase), none) }

func podCounts(job state.Value[state.Job]) draw.Line {
	if !job.Now.Known {
		return draw.Dim.Text(unknown)
	}
	var counts []draw.Line
	for status, n := range job.Now.Pods {
		if n > 0 {
			counts = append(counts, value(fmt.Sprint(n, " ", taskstatus.Status(status)), fmt.Sprint(job.Was.Pods[status], " ", taskstatus.Status(status))))
		}
	}
	if len(counts) == 0 {
		return draw.Dim.Text("none")
	}
	return draw.Separated(draw.Plain.Text(", "), counts...)
}

// Pods lists where each pod of a job stands.
func (p *Position) Pods() Rows {
	pods := &p.State.Pods
	return Rows{
		Len:     pods.Len(),
		Empty:   "No job has a pod in this session.",
		Columns: []draw.Column{Shrinking("POD", 20), Column("STATUS"), Shrinking("NODE", 12), optional(Column("JOB"))},
		Cells:   p.podCells,
		Key:     pods.Name,
		Target:  func(row int) Target { return Target{Kind: Pod, Name: pods.Name(row)} },
		Mark:    func(row int) draw.Line { return changeMarkIf(pods.At(row, p.Step).Changed) },
		Follow:  func() (int, bool) { return follow(pods, p.Step, p.Current().Pod) },
	}
}

func (p *Position) podCells(row int) []draw.Line {
	pod := p.State.Pods.At(row, p.Step)
	status := value(pod.Now.Status.String(), pod.Was.Status.String())
	if p.Results[pod.Name].Error != "" && !p.Has(p.Step) {
		status = draw.Bad.Text("refused")
	}
	return []draw.Line{
		subject(pod.Name, pod.Name == p.Current().Pod), status,
		value(cmp.Or(pod.Now.Node, none), cmp.Or(pod.Was.Node, none)), draw.Dim.Text(p.Owner(pod.Now.Job)),
	}
}
