package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// fixes puts each piece of advice in its place among the findings.
func (s *search) fixes() (fixes []inspect.Fix, err error) {
	add := func(fix inspect.Fix, failure error) {
		if fixes = append(fixes, fix); failure != nil {
			err = fmt.Errorf("write the commands of %q: %w", fix.Summary, failure)
		}
	}
	slices.SortStableFunc(s.advice, func(a, b move) int { return cmp.Compare(a.cost, b.cost) })
	for i := range len(s.found) + 1 {
		for _, m := range lists.Filter(s.advice, func(m move) bool { return s.placeOf(m) == i }) {
			add(s.adviceOf(m))
		}
		if i < len(s.found) {
			add(s.fixOf(s.found[i]))
		}
	}
	if err != nil {
		return nil, err
	}
	return fixes, nil
}

func (s *search) adviceOf(m move) (fix inspect.Fix, err error) {
	if m.leavesWaiting != nil {
		fix, err = s.described(m.leavesWaiting)
		fix.Notes = slices.Concat(m.notes, fix.Notes)
		return fix, err
	}
	fix = inspect.Fix{
		Summary: capitalized(m.words), Harm: append([]string{}, m.harm...),
		Notes:    append([]string{"It could not be checked: " + m.caveat + "."}, m.notes...),
		Commands: []string{draft.Comment(sentence(m.words))}, Changes: []inspect.Change{},
	}
	if m.unproved != nil {
		d := draft.New(s.input, s.ownership)
		m.unproved(d)
		fix.Commands, err = d.Commands(s.kubectl())
	}
	return fix, err
}

// described returns a finding's words, harm and commands, and claims no outcome.
func (s *search) described(f *finding) (fix inspect.Fix, err error) {
	fix = inspect.Fix{Summary: capitalized(f.plan.words()), Harm: []string{}, Changes: []inspect.Change{}}
	if caveat := s.caveat(f.trial); caveat != "" {
		fix.Notes = []string{"It works in the simulation, but " + caveat + "."}
	}
	for _, m := range f.plan {
		fix.Harm = append(fix.Harm, m.harm...)
		fix.Notes = append(fix.Notes, lists.Filter(m.notes, func(note string) bool { return !slices.Contains(fix.Notes, note) })...)
	}
	fix.Harm, fix.Notes = append(fix.Harm, f.harm.words()...), append(fix.Notes, f.harm.notes()...)
	f.draft.RestartToReload(s.answer.Source.RestartToReload)
	fix.Commands, err = f.draft.Commands(s.kubectl())
	return fix, err
}

func (s *search) fixOf(f *finding) (inspect.Fix, error) {
	fix, err := s.described(f)
	fix.Verified, fix.Outcome, fix.Changes = s.caveat(f.trial) == "", f.outcome, f.changes
	helped, isAhead := s.helped(f.trial), func(job string) bool { return slices.Contains(f.ahead, job) }
	if ahead := lists.Filter(helped, isAhead); len(ahead) > 0 {
		fix.Notes = append(fix.Notes, "Part of it goes to "+text.List(ahead, maxNames)+"; with less, "+text.Agree(len(ahead), "that job gets", "those get")+
			" room and this one still waits.")
	}
	if others := slices.DeleteFunc(helped, isAhead); len(others) > 0 {
		fix.Notes = append(fix.Notes, "It also starts "+text.List(others, maxNames)+".")
	}
	if f.leavesLater && f.outcome == inspect.Runs {
		fix.Notes = append(fix.Notes, "The pods that wait for others to end were checked only against the nodes' sizes, labels and taints.")
	}
	if f.isLucky() {
		fix.Notes = append(fix.Notes, fmt.Sprintf("It depends on chance: it worked in %d of %d other draws among equally good nodes.",
			f.chance.Placed, f.chance.Tried))
	}
	return fix, err
}

// helped names the other jobs that start with a plan, and not without it.
func (s *search) helped(t *trial) []string {
	return lists.Map(lists.Filter(sortedKeys(t.started), func(job cluster.Key) bool { return s.baseline.started[job] == 0 && t.evicted[job] == 0 }), nameOf)
}

// kubectl aims commands at the cluster that was read, whichever is current when they are pasted.
func (s *search) kubectl() draft.Kubectl {
	args, context := s.options.KubectlArgs, s.answer.Source.Context
	if context == "" || slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--context") }) {
		return args
	}
	return append(slices.Clone(args), "--context", context)
}

// caveat says why a trial that worked cannot be vouched for, if it cannot.
func (s *search) caveat(t *trial) string {
	unexplained := func(t *trial) bool {
		return slices.ContainsFunc(s.goal.denials(t.sim), func(r simulation.Denial) bool { return r.Unexplained })
	}
	switch {
	case t.unsound != "":
		return t.unsound
	case unexplained(s.baseline) && !unexplained(t):
		return "whatever has kept its controller from creating pods was not read, and may do so again"
	case s.answer.Doubt != "" && !s.answer.DoubtSparesFixes && !s.settlesDoubt(t.plan):
		return s.answer.Doubt
	case s.inspector.Scheduler().Profile().StatefulSetGroupKept && slices.ContainsFunc(t.changes, patchesStatefulSet):
		return s.inspector.Scheduler().Profile().Program() + " leaves a StatefulSet's PodGroup as it is, which is not simulated"
	case s.mayBreakUnreadBudget(t):
		return "the PodDisruptionBudgets could not be read, and one may protect the pods that it stops"
	case s.goal.foreign && s.goal.only == nil:
		return "only one pod was tried, against the node rules; " + s.goal.workload.Waiting[0].Spec.SchedulerName + " is not simulated"
	}
	m, _ := lists.Find(t.plan, func(m move) bool { return m.caveat != "" })
	return m.caveat
}

func patchesStatefulSet(c simulation.Change) bool {
	return c.Op == simulation.OpPatch && c.Key().Kind == cluster.KindStatefulSet
}

func (s *search) mayBreakUnreadBudget(t *trial) bool {
	return slices.ContainsFunc(s.answer.Source.Doubts, func(d cluster.Doubt) bool {
		unread := func(pod *cluster.Pod) bool { return pod.Namespace != d.Subject }
		return d.Kind == cluster.KindDisruptionBudget && slices.ContainsFunc(s.disrupted(t), unread)
	})
}

func (s *search) note() string {
	trials, none := text.Count(s.budget.trials, "trial"), len(s.found)+len(s.advice) == 0
	root, needless := s.answer.Root(), s.baseline.outcome == inspect.Runs
	switch {
	case needless && s.answer.HoldsLaterPods():
		return "No fix can be checked, since no pod ends in a simulation, which thus never gets to the one that fits no node."
	case needless && root.Code == inspect.OtherScheduler:
		return "No fix can be checked, since " + root.Subject + " is not simulated. If the job is meant for Volcano, correct its schedulerName."
	case needless && (s.answer.Doubt != "" || root.Code != inspect.WaitingForRelease && s.baseline.reachedAt == 1):
		return "No fix can be checked, since a simulation places the job as it is."
	case needless:
		return fmt.Sprintf("No change is needed: left alone, it runs after %s.", text.Count(s.baseline.reachedAt, "session"))
	case none && s.cutShort:
		return fmt.Sprintf("No fix was found before the search was cut short, after %s; --max-trials allows more.", trials)
	case none && s.refused != nil:
		return fmt.Sprintf("No change that may be made lets it run (%s). One that may not is to %s: %v.",
			trials, s.refused.plan.words(), s.refused.refusal)
	case none && s.budget.trials == 0:
		return "No change that can be checked by simulation addresses this cause."
	case none:
		return fmt.Sprintf("No change that was tried makes it run (%s).", trials)
	case s.cutShort || slices.ContainsFunc(s.found, func(f *finding) bool { return f.cutShort }):
		return fmt.Sprintf("The search was cut short after %s, so other or smaller changes may work; --max-trials allows more.", trials)
	case s.goal.only != nil:
		return "Each was checked against the node rules only: some node then takes the pod."
	}
	return ""
}

// maxNames bounds the names in a sentence.
const maxNames = 3

func (p plan) words() string {
	words := lists.Map(p, func(m move) string { return m.words })
	if last := len(words) - 1; last > 0 {
		words[last] = "and " + words[last]
	}
	return strings.Join(words, "; ")
}

func nameOf(key cluster.Key) string {
	if key.Namespace == "" {
		return key.Name
	}
	return key.Namespace + "/" + key.Name
}

// the writes "the queue a" or "the queues a and b".
func the(noun string, names []string) string {
	if len(names) > 1 {
		noun = text.Plural(noun)
	}
	return "the " + noun + " " + text.List(names, maxNames)
}

// its writes "its pod" or "its 2 pods".
func its(n int, noun string) string {
	if n == 1 {
		return "its " + noun
	}
	return "its " + text.Count(n, noun)
}

func capitalized(words string) string { return strings.ToUpper(words[:1]) + words[1:] }

func sentence(words string) string { return capitalized(words) + "." }

// listOf writes every one of the items.
func listOf[T fmt.Stringer](items []T) string { return text.List(lists.Map(items, T.String), 0) }
