package volcano

import (
	"errors"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// The process keeps its configuration parsed, not as text. These types are
// read from it and written as the file that would give the same.

type configuration struct {
	Actions        string            `yaml:"actions"`
	Tiers          []tier            `yaml:"tiers"`
	Configurations []actionOptions   `yaml:"configurations,omitempty"`
	Metrics        map[string]string `yaml:"metrics,omitempty"`
}

type tier struct {
	Plugins []pluginOptions `yaml:"plugins"`
}

type actionOptions struct {
	Name      string    `yaml:"name"`
	Arguments arguments `yaml:"arguments,omitempty"`
}

type pluginOptions struct {
	Name                string     `yaml:"name"`
	EnabledHierarchy    bool       `yaml:"enableHierarchy,omitempty"`
	EnabledQueueOrder   *usuallyOn `yaml:"enableQueueOrder,omitempty"`
	EnabledJobOrder     *usuallyOn `yaml:"enableJobOrder,omitempty"`
	EnabledTaskOrder    *usuallyOn `yaml:"enableTaskOrder,omitempty"`
	EnabledJobEnqueued  *usuallyOn `yaml:"enableJobEnqueued,omitempty"`
	EnabledOverused     *usuallyOn `yaml:"enabledOverused,omitempty"`
	EnabledAllocatable  *usuallyOn `yaml:"enabledAllocatable,omitempty"`
	EnabledPredicate    *usuallyOn `yaml:"enablePredicate,omitempty"`
	EnabledNodeOrder    *usuallyOn `yaml:"enableNodeOrder,omitempty"`
	EnabledBestNode     *usuallyOn `yaml:"enableBestNode,omitempty"`
	EnabledJobReady     *usuallyOn `yaml:"enableJobReady,omitempty"`
	EnabledJobPipelined *usuallyOn `yaml:"enableJobPipelined,omitempty"`
	EnabledJobStarving  *usuallyOn `yaml:"enableJobStarving,omitempty"`
	EnablePreemptive    *usuallyOn `yaml:"enablePreemptive,omitempty"`
	EnabledPreemptable  *usuallyOn `yaml:"enablePreemptable,omitempty"`
	EnabledReclaimable  *usuallyOn `yaml:"enableReclaimable,omitempty"`
	Arguments           arguments  `yaml:"arguments,omitempty"`
}

// usuallyOn is a switch that is on unless the file says otherwise.
type usuallyOn bool

// IsZero leaves a switch that is on out of the file.
func (s *usuallyOn) IsZero() bool { return s == nil || bool(*s) }

// arguments holds whatever YAML a plugin or an action was given.
type arguments map[string]any

// MarshalYAML keeps the point in a whole float, which Volcano ignores where it
// expects an integer.
func (a arguments) MarshalYAML() (any, error) {
	written := map[string]any(maps.Clone(a))
	for key, value := range a {
		if number, ok := value.(float64); ok && number == math.Trunc(number) && !math.IsInf(number, 0) {
			written[key] = &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(number, 'f', 1, 64)}
		}
	}
	return written, nil
}

func plainArguments(held map[string]peek.Value) arguments {
	plain := make(arguments, len(held))
	for key, value := range held {
		peek.Within("the argument "+key, func() { plain[key] = value.Plain() })
	}
	return plain
}

// Normalize returns a configuration file in the form that a capture gives it,
// so that the two can be compared as text.
func Normalize(text string) (string, error) {
	var c configuration
	// Volcano's parser is the older one, to which yes and no are booleans.
	if err := yamlv2.Unmarshal([]byte(text), &c); err != nil {
		return "", err
	}
	return c.text()
}

func (c configuration) text() (string, error) {
	c.Actions = strings.Join(strings.FieldsFunc(c.Actions, func(r rune) bool { return r == ',' || r <= ' ' }), ", ")
	// The other keys are for Elasticsearch, and include its password.
	c.Metrics = maps.Clone(c.Metrics)
	maps.DeleteFunc(c.Metrics, func(key, _ string) bool {
		return !slices.Contains([]string{"type", "address", "interval", "tls.insecureSkipVerify"}, key)
	})
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(c), encoder.Close())
	return text.String(), err
}

// actionName tells an action by the package of its type.
func actionName(action peek.Value) string {
	return path.Base(strings.TrimSuffix(action.Type(), ".Action"))
}

func setupOf(scheduler *schedulerState, cache *schedulerCache, session *sessionState) cluster.Setup {
	text, err := configuration{
		Actions:        strings.Join(lists.Map(scheduler.Actions, actionName), ","),
		Tiers:          session.Tiers,
		Configurations: session.Configurations,
		Metrics:        scheduler.MetricsConf,
	}.text()
	if err != nil {
		peek.Fail("writing the configuration: %w", err)
	}
	return cluster.Setup{
		Config:              text,
		ConfigFile:          scheduler.SchedulerConf,
		SchedulerNames:      cache.SchedulerNames,
		DefaultQueue:        cache.DefaultQueue,
		NodeSelector:        slices.Sorted(maps.Keys(cache.NodeSelectorLabels)),
		IgnoredProvisioners: slices.Sorted(maps.Keys(cache.IgnoredCSIProvisioners)),
	}
}

// voter is a plugin that is asked at some point.
type voter struct {
	plugin string
	tier   uint8
	code   peek.Code
}

// registrations returns each plugin's points, and each point's plugins in the
// order they are asked: those that registered a function and are switched on.
func registrations(s *sessionState) ([]*trace.Registration, map[trace.Point][]voter) {
	var all []*trace.Registration
	voters := map[trace.Point][]voter{}
	for i, t := range s.Tiers {
		for _, p := range t.Plugins {
			if _, built := s.Plugins[p.Name]; !built {
				continue
			}
			registration := &trace.Registration{Plugin: p.Name, Tier: uint8(i + 1)}
			at := func(point trace.Point, on *usuallyOn, registered ...functions) {
				index := slices.IndexFunc(registered, func(f functions) bool { return f[p.Name] != 0 })
				if index >= 0 && on != nil && *on {
					registration.Points = append(registration.Points, point)
					voters[point] = append(voters[point], voter{p.Name, registration.Tier, registered[index][p.Name]})
				}
			}
			at(trace.PointQueueOrder, p.EnabledQueueOrder, s.QueueOrderFns)
			at(trace.PointJobOrder, p.EnabledJobOrder, s.JobOrderFns)
			at(trace.PointTaskOrder, p.EnabledTaskOrder, s.TaskOrderFns)
			at(trace.PointJobValid, new(usuallyOn(true)), s.JobValidFns)
			at(trace.PointEnqueueable, p.EnabledJobEnqueued, s.JobEnqueueableFns)
			at(trace.PointOverused, p.EnabledOverused, s.OverusedFns)
			at(trace.PointAllocatable, p.EnabledAllocatable, s.AllocatableFns)
			at(trace.PointPrePredicate, p.EnabledPredicate, s.PrePredicateFns)
			at(trace.PointPredicate, p.EnabledPredicate, s.PredicateFns)
			at(trace.PointNodeOrder, p.EnabledNodeOrder, s.NodeOrderFns, s.BatchNodeOrderFns, s.NodeMapFns)
			at(trace.PointBestNode, p.EnabledBestNode, s.BestNodeFns)
			at(trace.PointJobReady, p.EnabledJobReady, s.JobReadyFns)
			at(trace.PointJobPipelined, p.EnabledJobPipelined, s.JobPipelinedFns)
			at(trace.PointJobStarving, p.EnabledJobStarving, s.JobStarvingFns)
			at(trace.PointPreemptive, p.EnablePreemptive, s.PreemptiveFns)
			at(trace.PointPreemptable, p.EnabledPreemptable, s.PreemptableFns)
			at(trace.PointReclaimable, p.EnabledReclaimable, s.ReclaimableFns)
			all = append(all, registration)
		}
	}
	return all, voters
}
