package rerun

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

// Scenario is the changes, as [Verbs] and [Scenario.Parse] give them.
type Scenario struct {
	// Apply holds the objects to add or replace, which [Scenario.Read] takes from the paths in Manifests.
	Apply     []cluster.Object
	Manifests []string
	Set       []Assignment
	// Patch holds "KIND/NAME=PATCH", Delete "KIND/NAME", and AddNodes "NODE[=COUNT]".
	Patch, Delete, AddNodes []string
	Cordon, Drain, Uncordon []string
	// Config, if set, is the scheduler's configuration, read from ConfigFile. Settings change it, each as "KEY=VALUE".
	Config, ConfigFile string
	Settings           []string
	// Behavior and Seed, if set, are those of the changed side.
	Behavior cluster.Behavior
	Seed     *uint64
	// Namespace is where names are looked up, or "" for anywhere.
	Namespace string

	// Record, if set, is given each session that [Scenario.Settle] runs with the changes.
	// From then numbers the recorded session whose input they are made to, or is 0.
	Record func(*trace.Session) error
	From   uint64
}

// A staging is a simulation on its way to holding a scenario.
type staging struct {
	*Scenario
	// sim was forked from unchanged.
	sim, unchanged *simulation.Simulation
	origin         cluster.Origin
	// words holds each change that was asked for, as a clause, and notes what hindered one.
	words, notes []string
	refused      []Refusal
	// keepsRefused is set for [Submit].
	keepsRefused bool
	// edited holds the objects that were added, changed or resubmitted.
	edited []cluster.Key
	// vacated holds the nodes that were drained or deleted.
	vacated []string
	// blocked is set if a budget stops a drain, or jobs are left without their queue.
	blocked bool
}

// start returns the staging of a simulation of base, with no change made.
func (s *Scenario) start(base *scheduler.Scheduler, origin cluster.Origin) (*staging, error) {
	in := base.Input()
	in.Follow = nil
	in.CutOffs = nil // They count the runs of a script, which a change shifts, and the two sides must be alike.
	unchanged, err := simulation.Try(base, in)
	if err != nil {
		return nil, err
	}
	st := &staging{Scenario: s, unchanged: unchanged, origin: origin}
	if err := st.setUp(&in); err != nil {
		return nil, err
	}
	if len(st.words) == 0 {
		st.sim, err = unchanged.Fork()
	} else if st.sim, err = simulation.Try(base, in); err == nil {
		err = st.sim.Apply()
	}
	return st, err
}

// setUp makes the changes that are not to objects.
func (s *staging) setUp(in *cluster.Input) (err error) {
	if s.Behavior != "" {
		in.Setup.Behavior, in.Setup.BehaviorAssumed, s.words = s.Behavior, false, append(s.words, "follow "+string(s.Behavior))
	}
	if s.Config != "" {
		words := "use the configuration in " + s.ConfigFile
		if s.ConfigFile == "" {
			words = "edit the configuration (" + strings.Join(settingChanges(shownConfig(*in), cluster.TrimConfig(s.Config)), "; ") + ")"
		}
		in.Setup.Config, s.words = s.Config, append(s.words, words)
	}
	for _, setting := range s.Settings {
		was := settingsOf(profile.ConfigText(in.Setup))
		if in.Setup.Config, err = withSetting(in.Setup, setting); err != nil {
			return fmt.Errorf("%s: %w", setting, err)
		}
		// The words are stored, so they leave out a value that the stored configuration does: it may be a credential.
		is, stored := settingsOf(in.Setup.Config), settingsOf(shownConfig(*in))
		if slices.ContainsFunc(differingKeys(was, is), func(key string) bool { return stored[key] != is[key] }) {
			setting, _, _ = strings.Cut(setting, "=")
		}
		s.words = append(s.words, "set "+setting)
	}
	if s.Seed != nil {
		s.words = append(s.words, fmt.Sprint("use seed ", *s.Seed))
	}
	return nil
}

// stage starts a simulation of base, and forks it with the scenario's changes made.
func (s *Scenario) stage(base *scheduler.Scheduler, origin cluster.Origin) (*staging, error) {
	st, err := s.start(base, origin)
	if err != nil {
		return nil, err
	}
	if err := st.apply(s.Apply...); err != nil {
		return nil, fmt.Errorf("--apply: %w", err)
	}
	for _, assignment := range s.Set {
		if err := st.set(assignment); err != nil {
			return nil, err
		}
	}
	for _, flag := range []struct {
		name   string
		values []string
		do     func(string) error
	}{
		{"patch", s.Patch, st.patch}, {"delete", s.Delete, st.delete}, {"add-nodes", s.AddNodes, st.addNodes},
		{"uncordon", s.Uncordon, st.uncordon}, {"cordon", s.Cordon, st.cordon}, {"drain", s.Drain, st.drain},
	} {
		for _, value := range flag.values {
			if err := flag.do(value); err != nil {
				return nil, fmt.Errorf("--%s: %w", flag.name, err)
			}
		}
	}
	st.noteOrphans()
	return st, nil
}

// noteOrphans tells of the jobs of a deleted queue. Sessions leave them out, so no decision would show it.
func (s *staging) noteOrphans() {
	c, orphans := s.sim.Cluster(), map[string]int{}
	for group := range c.PodGroups().All() {
		queue := s.sim.Scheduler().Input().Setup.QueueOr(group.Spec.Queue)
		if group.Status.Phase != vcscheduling.PodGroupCompleted && c.Queues().Get("", queue) == nil && s.unchanged.Cluster().Queues().Get("", queue) != nil {
			orphans[queue]++
		}
	}
	for _, queue := range slices.Sorted(maps.Keys(orphans)) {
		s.blocked = true
		s.notes = append(s.notes, fmt.Sprintf("Queue %s still has %s. Pods that run go on, but no other pod of its jobs would ever be placed.",
			queue, text.Count(orphans[queue], "job")))
	}
}

func (s *staging) patch(value string) error {
	name, body, found := strings.Cut(value, "=")
	patch, err := yaml.YAMLToJSON([]byte(body))
	if !found || err != nil || patch[0] != '{' {
		return errors.New(`use KIND/NAME=PATCH with a merge patch, such as 'queue/lab={"spec":{"weight":2}}'`)
	}
	o, err := s.find(name)
	if err != nil {
		return err
	}
	return s.merge(o, patch, "")
}

func patchOf(o cluster.Object, patch []byte) simulation.Change {
	change := simulation.Delete(o)
	change.Op, change.Patch = simulation.OpPatch, patch
	return change
}

// patched returns what a merge patch makes of o.
func (s *staging) patched(o cluster.Object, patch []byte) (cluster.Object, error) {
	in, err := simulation.Apply(s.sim.Scheduler().Input(), patchOf(o, patch))
	if err != nil {
		return nil, err
	}
	after := in.Cluster.Get(cluster.KeyOf(o))
	if cluster.Same(o, after) {
		return nil, fmt.Errorf("the patch changes nothing that scheduling reads of %s; check its field names", cluster.KeyOf(o))
	}
	return after, nil
}

// merge patches o, or submits it again if it must. words, if given, say what the patch is.
func (s *staging) merge(o cluster.Object, patch []byte, words string) error {
	after, err := s.patched(o, patch)
	if err != nil {
		return err
	}
	if err := validate(after); err != nil && validate(o) == nil {
		return err
	}
	change := patchOf(o, patch)
	if fixedOnceCreated(s.sim.Cluster(), o, after) {
		if err = s.apply(after); err == nil && words != "" {
			s.words[len(s.words)-1] = words + ", submitting it again"
		}
		return err
	}
	s.words = append(s.words, cmp.Or(words, "patch "+change.Key().String()))
	in := s.sim.Scheduler().Input()
	if !s.admits(o, admission.ByRelease(in.Setup, in.Cluster, after, admission.Update(in.Cluster, o, after))) {
		return nil
	}
	s.edited = append(s.edited, change.Key())
	return s.sim.Apply(simulation.Changes(change))
}

// validate returns why a file that held o would be refused, or nil.
func validate(o cluster.Object) error {
	written, err := creation(o, metav1.ObjectMeta{}, nil)
	if err == nil {
		_, _, err = cluster.Parse("the result", written.Object)
	}
	return err
}

func (s *staging) delete(name string) error {
	o, err := s.find(name)
	if err != nil {
		return err
	}
	if !s.admits(o, admission.Delete(s.sim.Cluster(), o)) {
		s.words = append(s.words, "delete "+cluster.KeyOf(o).String())
		return nil
	}
	edit, words := simulation.Changes(simulation.Delete(o)), "delete "+cluster.KeyOf(o).String()
	switch cluster.KindOf(o) {
	case cluster.KindNode:
		edit, s.vacated = simulation.Lose(o.GetName()), append(s.vacated, o.GetName())
	case cluster.KindPodGroup:
		if left := len(s.sim.Scheduler().JobPods(cluster.NameOf(o))); left > 0 {
			words += ", but not its " + text.Count(left, "pod")
		}
	}
	s.words = append(s.words, words)
	return s.sim.Apply(edit)
}

// maxNodes is the most nodes that a Kubernetes cluster is built to hold.
const maxNodes = 5000

func (s *staging) addNodes(value string) error {
	name, count, _ := strings.Cut(value, "=")
	n, err := strconv.Atoi(cmp.Or(count, "1"))
	if err != nil || n < 1 || n > maxNodes {
		return fmt.Errorf("use NODE or NODE=COUNT, with a count from 1 to %d", maxNodes)
	}
	model, err := s.findNode(name)
	if err != nil {
		return err
	}
	s.words = append(s.words, fmt.Sprintf("add %s like %s", text.Count(n, "node"), model.Name))
	return s.sim.Apply(simulation.Add(simulation.NodesLike(s.sim.Cluster(), model, n)...))
}

func (s *staging) uncordon(name string) error {
	node, err := s.findNode(name)
	if err != nil {
		return err
	}
	s.words = append(s.words, "uncordon "+node.Name)
	if !node.Spec.Unschedulable {
		s.notes = append(s.notes, node.Name+" is not cordoned.")
	}
	return s.sim.Apply(simulation.Changes(patchOf(node, []byte(`{"spec":{"unschedulable":null}}`))))
}

func (s *staging) cordon(name string) error {
	node, err := s.findNode(name)
	if err != nil {
		return err
	}
	s.words = append(s.words, "cordon "+node.Name)
	if node.Spec.Unschedulable {
		s.notes = append(s.notes, node.Name+" is cordoned already.")
	}
	return s.sim.Apply(simulation.Changes(patchOf(node, []byte(`{"spec":{"unschedulable":true}}`))))
}

func (s *staging) drain(name string) error {
	node, err := s.findNode(name)
	if err != nil {
		return err
	}
	s.words, s.vacated = append(s.words, "drain "+node.Name), append(s.vacated, node.Name)
	for _, breach := range simulation.DrainBreaches(s.sim.Cluster(), node.Name) {
		s.notes = append(s.notes, heldUp(node.Name, breach))
		s.blocked = s.blocked || breach.Budget.Status.DisruptionsAllowed <= 0
	}
	return s.sim.Apply(simulation.Drain(node.Name))
}

func heldUp(node string, breach simulation.Breach) string {
	const most = 5
	pods := lists.Map(breach.Pods, (*cluster.Pod).GetName)
	budget, allowed := cluster.NameOf(breach.Budget), int(breach.Budget.Status.DisruptionsAllowed)
	if allowed <= 0 {
		return fmt.Sprintf("The drain of %s is blocked: PodDisruptionBudget %s allows no eviction, so it leaves %s there.",
			node, budget, text.List(pods, most))
	}
	return fmt.Sprintf("The drain of %s ends only if the replacements of %s become ready: PodDisruptionBudget %s allows %s at a time.",
		node, text.List(pods, most), budget, text.Count(allowed, "eviction"))
}
