package rerun

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// Scenario is the changes, as the command's flags give them.
type Scenario struct {
	// Apply holds the objects to add or replace.
	Apply []cluster.Object
	// Patch holds "KIND/NAME=PATCH", Delete "KIND/NAME", and AddNodes "NODE[=COUNT]".
	Patch, Delete, AddNodes []string
	Drain                   []string
	// Config, if set, is the scheduler's configuration, read from ConfigFile.
	Config, ConfigFile string
	// Namespace is where names are looked up, or "" for anywhere.
	Namespace string
}

// A staging is a simulation on its way to holding a scenario.
type staging struct {
	*Scenario
	sim *simulation.Simulation
	// words holds each change that was made, as a clause, and notes what hindered one.
	words, notes []string
}

// stage forks a simulation with the scenario's changes made.
func (s *Scenario) stage(base *simulation.Simulation) (*staging, error) {
	st := &staging{Scenario: s}
	var edits []simulation.Edit
	if s.Config != "" {
		edits, st.words = []simulation.Edit{simulation.Configure(s.Config)}, []string{"use the configuration in " + s.ConfigFile}
	}
	var err error
	if st.sim, err = base.Fork(edits...); err != nil {
		return nil, err
	}
	if err := st.apply(s.Apply...); err != nil {
		return nil, fmt.Errorf("--apply: %w", err)
	}
	for _, flag := range []struct {
		name   string
		values []string
		do     func(string) error
	}{{"patch", s.Patch, st.patch}, {"delete", s.Delete, st.delete}, {"add-nodes", s.AddNodes, st.addNodes}, {"drain", s.Drain, st.drain}} {
		for _, value := range flag.values {
			if err := flag.do(value); err != nil {
				return nil, fmt.Errorf("--%s: %w", flag.name, err)
			}
		}
	}
	return st, nil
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
	if fixedOnceCreated(o, after) {
		return s.apply(after)
	}
	s.words = append(s.words, "patch "+change.Key().String())
	return s.sim.Apply(simulation.Changes(change))
}

func (s *staging) delete(name string) error {
	o, err := s.find(name)
	if err != nil {
		return err
	}
	edit, words := simulation.Changes(simulation.Delete(o)), "delete "+cluster.KeyOf(o).String()
	switch cluster.KindOf(o) {
	case cluster.KindNode:
		edit = simulation.Lose(o.GetName())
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
	model, err := s.find("node/" + name)
	if err != nil {
		return err
	}
	s.words = append(s.words, fmt.Sprintf("add %s like %s", text.Count(n, "node"), name))
	return s.sim.Apply(simulation.Add(simulation.NodesLike(s.sim.Cluster(), model.(*corev1.Node), n)...))
}

func (s *staging) drain(name string) error {
	if _, err := s.find("node/" + name); err != nil {
		return err
	}
	s.words = append(s.words, "drain "+name)
	for _, breach := range simulation.DrainBreaches(s.sim.Cluster(), name) {
		s.notes = append(s.notes, heldUp(name, breach))
	}
	return s.sim.Apply(simulation.Drain(name))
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
