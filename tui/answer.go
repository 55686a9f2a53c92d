package tui

import (
	"context"
	"io"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/tui/pane"
	"github.com/vcdebug/vcdebug/tui/record"
	"github.com/vcdebug/vcdebug/tui/report"
)

// answer is what the explain command would say of an object.
type answer struct {
	// subject has the object's full name, however it was typed.
	subject pane.Target
	title   string
	write   func(io.Writer, report.Terminal, report.Options)
	// job is set for a job or a pod, and so is withFixes, which is slow.
	job       *inspect.JobAnswer
	withFixes func(context.Context, fix.Options) (*answer, error)
}

// answerFor may be slow. A name without a namespace is looked up in all.
func answerFor(ctx context.Context, s *record.Session, target pane.Target) (*answer, error) {
	in, err := s.Inspector()
	if err != nil {
		return nil, err
	}
	asked := in.WithContext(ctx)
	switch target.Kind {
	case pane.Pod:
		pod, err := asked.ExplainPod("", target.Name)
		if err != nil {
			return nil, err
		}
		return podAnswer(in, pod), nil
	case pane.Queue:
		queue, err := asked.ExplainQueue(target.Name)
		return answerOf(target, queue, report.Queue), err
	case pane.Node:
		node, err := asked.ExplainNode(target.Name)
		return answerOf(target, node, report.Node), err
	}
	workload, err := workloadOf(s, in, target)
	if err != nil {
		return nil, err
	}
	job, err := asked.Explain(workload)
	if err != nil {
		return nil, err
	}
	return jobAnswer(in, job), nil
}

func workloadOf(s *record.Session, in *inspect.Inspector, target pane.Target) (*workload.Workload, error) {
	switch {
	case target.Answer != nil:
		return target.Answer.Workload, nil
	case s.State.Jobs.Row(target.Name) >= 0:
		return in.Group(target.Name), nil
	}
	return in.Find("", target.Name)
}

func answerOf[T any](subject pane.Target, facts T, write func(io.Writer, report.Terminal, T, report.Options)) *answer {
	return &answer{
		subject: subject,
		title:   string(subject.Kind) + " " + subject.Name,
		write:   func(w io.Writer, term report.Terminal, o report.Options) { write(w, term, facts, o) },
	}
}

func jobAnswer(in *inspect.Inspector, job *inspect.JobAnswer) *answer {
	a := answerOf(pane.Target{Kind: pane.Job, Name: job.Job, Answer: job}, job, report.Job)
	a.job, a.withFixes = job, func(ctx context.Context, o fix.Options) (*answer, error) {
		// The screen is reading the original.
		fixed := new(*job)
		err := fix.Search(ctx, in, fixed, o)
		return jobAnswer(in, fixed), err
	}
	return a
}

func podAnswer(in *inspect.Inspector, pod *inspect.PodAnswer) *answer {
	a := answerOf(pane.Target{Kind: pane.Pod, Name: pod.Pod, Answer: &pod.JobAnswer}, pod, report.Pod)
	a.job, a.withFixes = &pod.JobAnswer, func(ctx context.Context, o fix.Options) (*answer, error) {
		fixed := new(*pod)
		err := fix.SearchPod(ctx, in, fixed, o)
		return podAnswer(in, fixed), err
	}
	return a
}
