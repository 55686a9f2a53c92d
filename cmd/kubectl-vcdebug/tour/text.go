package tour

import (
	"context"
	"fmt"
	"io"
	"path"

	"github.com/vcdebug/vcdebug/inspect/fix"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

// Write prints each of the scene's commands with its output, then how to go on.
func (s *Scene) Write(ctx context.Context, w io.Writer, term report.Terminal) error {
	for _, stop := range s.stops {
		src, err := stop.open()
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\n\n%s\n", report.Hang("", term.Bold(stop.say), term.Width), term.Accent("$ "+stop.commandLine()))
		report.Source(w, term, report.SourceLine(src.Origin(), 0, ""), src.Origin().WarningTexts)
		if err := stop.run(ctx, w, term, src); err != nil {
			return err
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "%s\n  %s\n\n", term.Bold("To run these commands yourself, first save the files:"),
		term.Accent("kubectl vcdebug demo --save "+folder))
	others := report.Table{Indent: "  "}
	for _, scene := range scenes {
		if scene != s {
			others.Add(term.Accent(scene.name), scene.title)
		}
	}
	fmt.Fprintf(w, "%s\n%s", term.Bold("Other scenes, for kubectl vcdebug demo SCENE:"), others.Render(term))
	return nil
}

func (s stop) commandLine() string {
	args := append([]string{"kubectl", "vcdebug"}, s.command...)
	for _, name := range s.files {
		args = append(args, "-f", path.Join(folder, name))
	}
	if s.behavior != "" {
		args = append(args, "--behavior", string(s.behavior))
	}
	return text.Command(args...)
}

func (s stop) run(ctx context.Context, w io.Writer, term report.Terminal, src *source.Source) error {
	in, err := src.Inspector()
	if err != nil {
		return err
	}
	in = in.WithContext(ctx)
	switch {
	case s.command[0] == "simulate":
		run, err := rerun.Simulate(ctx, in.Scheduler(), src.Origin(), rerun.SimulateOptions{})
		if err != nil {
			return err
		}
		report.Simulation(w, term, run, report.Options{})
	case s.command[0] == "pending":
		report.Pending(w, term, report.NewList(in.Source(), in.Diagnose(in.Waiting()...)), report.Options{})
	case s.command[1] == "pod":
		answer, err := in.ExplainPod("", s.command[2])
		if err != nil {
			return err
		}
		report.Pod(w, term, answer, report.Options{})
	default:
		answer, err := in.ExplainJob("", s.command[2])
		if err != nil {
			return err
		}
		if err := fix.Search(ctx, in, answer, fix.Options{}); err != nil {
			return err
		}
		report.Job(w, term, answer, report.Options{})
	}
	return nil
}
