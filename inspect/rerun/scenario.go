package rerun

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// Scenario is the changes, as the command's flags give them.
type Scenario struct {
	// Apply holds the objects to add or replace.
	Apply []cluster.Object
	// Patch holds "KIND/NAME=PATCH", Delete "KIND/NAME", and AddNodes "NODE[=COUNT]".
	Patch, Delete, AddNodes []string
	Drain, Uncordon         []string
	// Config, if set, is the scheduler's configuration, read from ConfigFile.
	Config, ConfigFile string
	// Namespace is where names are looked up, or "" for anywhere.
	Namespace string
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
	var edits []simulation.Edit
	if s.Config != "" {
		edits, st.words = []simulation.Edit{simulation.Configure(s.Config)}, []string{"use the configuration in " + s.ConfigFile}
	}
	st.sim, err = unchanged.Fork(edits...)
	return st, err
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
	for _, flag := range []struct {
		name   string
		values []string
		do     func(string) error
	}{
		{"patch", s.Patch, st.patch}, {"delete", s.Delete, st.delete}, {"add-nodes", s.AddNodes, st.addNodes},
		{"uncordon", s.Uncordon, st.uncordon}, {"drain", s.Drain, st.drain},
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
	change := simulation.Delete(o)
	change.Op, change.Patch = simulation.OpPatch, patch
	patched, err := simulation.Apply(s.sim.Scheduler().Input(), change)
	if err != nil {
		return err
	}
	after := patched.Cluster.Get(change.Key())
	if cluster.Same(o, after) {
		return fmt.Errorf("the patch changes nothing that scheduling reads of %s; check its field names", change.Key())
	}
	if err := validate(after); err != nil && validate(o) == nil {
		return err
	}
	if fixedOnceCreated(s.sim.Cluster(), o, after) {
		return s.apply(after)
	}
	s.words = append(s.words, "patch "+change.Key().String())
	if !s.admits(o, admission.Update(s.sim.Cluster(), o, after)) {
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
	change := simulation.Delete(node)
	change.Op, change.Patch = simulation.OpPatch, []byte(`{"spec":{"unschedulable":null}}`)
	return s.sim.Apply(simulation.Changes(change))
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

// errNotFound lets a run over many sessions pass over those without the object.
var errNotFound = errors.New("not found")

// find returns the object KIND/NAME or NAMESPACE/KIND/NAME.
func (s *staging) find(reference string) (cluster.Object, error) {
	switch parts := strings.Split(reference, "/"); len(parts) {
	case 2:
		return s.lookUp(s.Namespace, parts[0], parts[1])
	case 3:
		return s.lookUp(parts[0], parts[1], parts[2])
	}
	return nil, fmt.Errorf("%q is not KIND/NAME or NAMESPACE/KIND/NAME, such as vcjob/train", reference)
}

// findNode takes NAME or, as kubectl drain does, node/NAME.
func (s *staging) findNode(name string) (*corev1.Node, error) {
	o, err := s.lookUp("", "node", strings.TrimPrefix(name, "node/"))
	node, isNode := o.(*corev1.Node)
	if err == nil && !isNode {
		return nil, fmt.Errorf("%s is not a node", cluster.KeyOf(o))
	}
	return node, err
}

func (s *staging) lookUp(namespace, word, name string) (cluster.Object, error) {
	var found []cluster.Object
	var candidates, others []string
	for _, kind := range s.sim.Cluster().Kinds() {
		if !kind.IsCalled(word) {
			continue
		}
		for o := range s.sim.Cluster().Of(kind).All() {
			switch {
			case namespace != "" && o.GetNamespace() != "" && o.GetNamespace() != namespace:
			case o.GetName() == name:
				found = append(found, o)
				candidates = append(candidates, strings.TrimPrefix(o.GetNamespace()+"/"+strings.ToLower(string(kind))+"/"+name, "/"))
			default:
				others = append(others, o.GetName())
			}
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("%s %q %w%s", word, name, errNotFound, cmp.Or(s.unread(namespace, word), text.DidYouMean(name, others)))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%s/%s could be %s", word, name, text.Either(lists.First(candidates, 5)))
}

// unread says why an object that is not in the input may be in the cluster, after a comma, or returns "".
func (s *staging) unread(namespace, word string) string {
	for _, info := range cluster.KnownKinds() {
		switch only := s.origin.Namespace; {
		case !info.Kind.IsCalled(word):
		case s.origin.IsUnread(info.Kind):
			return ", but " + cluster.Doubt{Code: cluster.DoubtUnread, Kind: info.Kind}.Reason()
		case info.Namespaced && only != "" && only != namespace:
			return ", but only the namespace " + only + " was read"
		}
	}
	return ""
}
