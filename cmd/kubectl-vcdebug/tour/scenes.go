// Package tour holds the scenes of the demo command.
package tour

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

// Scene is a cluster, and the commands that show what is going on in it.
type Scene struct {
	name, title string
	stops       []stop
	// stepped is the index of the stop whose cluster the stepper shows.
	stepped int
}

// A stop is one command, with a word on what to look for.
type stop struct {
	say string
	// command holds the arguments before the source's flags.
	command  []string
	files    []string
	behavior cluster.Behavior
}

var scenes = []*Scene{
	{name: "cluster", title: "seven stuck jobs, each for another reason", stops: []stop{
		{
			say:     "Seven jobs are stuck in this cluster. Volcano would say NotEnoughResources of each, or nothing.",
			command: []string{"pending"}, files: []string{clusterFile},
		},
		{
			say:     "One of them needs a single GPU, and all eight are idle.",
			command: []string{"explain", "job", "vision/quick-eval"}, files: []string{clusterFile},
		},
	}},
	{name: "gang", title: "a gang of six, from submission until it runs", stops: []stop{
		{
			say:     "A Job of six pods, of which three must start together. Its pods are created only once it is admitted.",
			command: []string{"simulate"}, files: []string{"gang-of-six.yaml"},
		},
	}},
	{name: "overused-queue", title: "kube-batch starves a gang on an empty cluster", stops: []stop{
		{
			say: "Two workers that request a CPU and a GPU, and two parameter servers that request nothing. " +
				"Under early kube-batch they never run.",
			command: []string{"explain", "job", "mnist"}, files: []string{"overused-queue.yaml"}, behavior: cluster.KubeBatch,
		},
		{
			say:     "Under Volcano the same objects run, the servers through backfill.",
			command: []string{"simulate"}, files: []string{"overused-queue.yaml"},
		},
	}},
	{name: "busy-node", title: "a busy node looks empty, until scoring reads its load", stepped: 2, stops: []stop{
		{
			say: "On the node busy, a pod that requests 100m burns a whole core. " +
				"Going by requests, four replicas spread over both nodes.",
			command: []string{"simulate"}, files: []string{"busy-node.yaml"},
		},
		{
			say:     "With an Arbiter script that reads the measured load, all four go to the quiet node.",
			command: []string{"simulate"}, files: []string{"busy-node.yaml", "busy-node-arbiter.yaml"},
		},
		{
			say:     "The scores show why.",
			command: []string{"explain", "pod", busyNodePod}, files: []string{"busy-node.yaml", "busy-node-arbiter.yaml"},
		},
	}},
}

// busyNodePod is the name that a simulation gives a replica of the Deployment.
const busyNodePod = "web-f5bd4-0"

// Names returns the scenes' names, the default first.
func Names() []string { return lists.Map(scenes, func(s *Scene) string { return s.name }) }

// List returns a line for each scene.
func List() string {
	table := report.Table{Indent: "  "}
	for _, scene := range scenes {
		table.Add(scene.name, scene.title)
	}
	return strings.TrimSuffix(table.Render(report.Terminal{}), "\n")
}

// Find returns the scene of a name.
func Find(name string) (*Scene, error) {
	if at := slices.Index(Names(), name); at >= 0 {
		return scenes[at], nil
	}
	return nil, fmt.Errorf("there is no scene %q; use %s", name, text.Either(Names()))
}

// Open returns the cluster to step through.
func (s *Scene) Open() (*source.Source, error) { return s.stops[s.stepped].open() }
