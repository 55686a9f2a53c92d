package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// maxFixes bounds the fixes of an answer.
const maxFixes = 5

func (s *search) fixes() ([]inspect.Fix, error) {
	var fixes []inspect.Fix
	for _, f := range s.found {
		fix, err := s.fixOf(f)
		if err != nil {
			return nil, fmt.Errorf("write the commands to %s: %w", f.plan[0].words, err)
		}
		fixes = append(fixes, fix)
	}
	for _, m := range s.advice {
		fixes = append(fixes, inspect.Fix{
			Summary: plan{m}.summary(), Harm: []string{}, Notes: []string{unverified(m.caveat)},
			Commands: []string{draft.Comment(sentence(m.words))}, Changes: []inspect.Change{},
		})
	}
	return fixes, nil
}

func (s *search) fixOf(f *finding) (inspect.Fix, error) {
	f.draft.RestartToReload(s.answer.Source.RestartToReload)
	commands, err := f.draft.Commands(s.kubectl())
	fix := inspect.Fix{Summary: f.plan.summary(), Outcome: f.outcome, Harm: []string{}, Commands: commands, Changes: f.changes}
	for _, m := range f.plan {
		fix.Harm = append(fix.Harm, m.harm...)
		for _, note := range m.notes {
			if !slices.Contains(fix.Notes, note) {
				fix.Notes = append(fix.Notes, note)
			}
		}
	}
	fix.Harm, fix.Notes = append(fix.Harm, f.harm...), append(fix.Notes, lossNotes(f.draft.Loss())...)
	caveat := s.caveat(f.trial)
	if fix.Verified = caveat == ""; !fix.Verified {
		fix.Notes = slices.Insert(fix.Notes, 0, "It works in the simulation, but "+caveat+".")
	}
	if others := s.helped(f.trial); len(others) > 0 {
		note := "It also starts " + text.List(mapped(others, nameOf), maxNames)
		if f.again {
			note += ", and the amount allows for that"
		}
		fix.Notes = append(fix.Notes, note+".")
	}
	if f.luck.Placed < f.luck.Tried {
		fix.Notes = append(fix.Notes, fmt.Sprintf("It depends on chance: it worked in %d of %d other draws among equally good nodes.", f.luck.Placed, f.luck.Tried))
	}
	return fix, err
}

// kubectl aims commands at the cluster that was read, whichever is current when they are pasted.
func (s *search) kubectl() draft.Kubectl {
	args, context := s.options.KubectlArgs, s.answer.Source.Context
	if context == "" || slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--context") }) {
		return args
	}
	return append(slices.Clone(args), "--context", context)
}

func unverified(why string) string { return "It could not be checked: " + why + "." }

// caveat says why a trial that worked cannot be vouched for, if it cannot.
func (s *search) caveat(t *trial) string {
	unexplained := func(t *trial) bool {
		return slices.ContainsFunc(s.goal.refusals(t.sim), func(r simulation.Denial) bool { return r.Unexplained })
	}
	switch {
	case unexplained(s.baseline) && !unexplained(t):
		return "whatever has kept its controller from creating pods was not read, and may do so again"
	case s.answer.Doubt != "":
		return s.answer.Doubt
	case s.mayBreakUnreadBudget(t):
		return "the PodDisruptionBudgets could not be read, and one may protect the pods that it stops"
	case s.goal.foreign && s.goal.only == nil:
		return "only one pod was tried, against the node rules; " + s.goal.workload.Waiting[0].Spec.SchedulerName + " is not simulated"
	}
	for _, m := range t.plan {
		if m.caveat != "" {
			return m.caveat
		}
	}
	return ""
}

func (s *search) mayBreakUnreadBudget(t *trial) bool {
	return slices.ContainsFunc(s.answer.Source.Doubts, func(d cluster.Doubt) bool {
		unread := func(pod *cluster.Pod) bool { return pod.Namespace != d.Subject }
		return d.Kind == cluster.KindDisruptionBudget && slices.ContainsFunc(s.disrupted(t), unread)
	})
}

func (s *search) note(fixes []inspect.Fix) string {
	trials := text.Count(s.budget.trials, "trial")
	switch {
	case len(fixes) == 0 && s.cutShort:
		return fmt.Sprintf("No fix was found before the search was cut short, after %s; --max-trials allows more.", trials)
	case len(fixes) == 0 && s.refused != nil:
		return fmt.Sprintf("No change that may be made lets it run (%s). One that may not is to %s: %v.",
			trials, s.refused.plan.words(), s.refused.refusal)
	case len(fixes) == 0 && s.budget.trials == 0:
		return "No change that can be checked by simulation addresses this cause."
	case len(fixes) == 0:
		return fmt.Sprintf("No change that was tried makes it run (%s).", trials)
	case s.cutShort || slices.ContainsFunc(s.found, func(f *finding) bool { return f.cutShort }):
		return fmt.Sprintf("The search was cut short after %s, so other or smaller changes may work; --max-trials allows more.", trials)
	case s.goal.only != nil:
		return "Each was checked against the node rules only: some node then takes the pod."
	}
	return ""
}
