package query

import (
	"cmp"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/trace"
)

// sessionView is what holds for the whole session.
type sessionView struct{}

type tier struct{ Plugins []plugin }

type plugin struct {
	Name      string
	Arguments map[string]any `json:"arguments,omitempty"`
	// Points are those at which it answers.
	Points []trace.Point `json:"points,omitempty"`
}

func (sessionView) fields() []field {
	return []field{
		fact("id", func(f *frame, _ sessionView) uint64 { return f.session.ID }),
		fact("time", func(f *frame, _ sessionView) time.Time { return f.session.Input.Now }),
		figure("seed", func(f *frame, _ sessionView) (uint64, error) {
			if f.survey().stock {
				return 0, absent("stock Volcano has no seed: it picks among ties at random")
			}
			return f.session.Input.Seed, nil
		}),
		fact("behavior", func(f *frame, _ sessionView) cluster.Behavior {
			return cmp.Or(f.session.Input.Setup.Behavior, cluster.Volcano115)
		}),
		fact("steps", func(f *frame, _ sessionView) int { return f.End() }),
		fact("abridged", func(f *frame, _ sessionView) bool { return f.session.Abridged }),
		figure("actions", func(f *frame, _ sessionView) ([]string, error) {
			c, err := f.config()
			return c.Actions, err
		}),
		figure("tiers", func(f *frame, _ sessionView) ([]tier, error) { return f.tiers() }),
		fact("points", func(f *frame, _ sessionView) map[string][]string { return f.points() }),
		fact("config", func(f *frame, _ sessionView) string { return cluster.TrimConfig(f.session.Input.Setup.Config) }).hide(),
		// These are where Volcano's session has them.
		fact("jobOrderFns", func(f *frame, _ sessionView) []string { return f.points()[trace.PointJobOrder.String()] }).asAlias(),
		fact("jobs", func(*frame, sessionView) (c collection[jobView]) { return c }).asAlias(),
		fact("queues", func(*frame, sessionView) (c collection[queueView]) { return c }).asAlias(),
		fact("nodes", func(*frame, sessionView) (c collection[nodeView]) { return c }).asAlias(),
	}
}

func (s *Scope) parseConfig() (*config.Config, error) {
	parsed, err := scheduler.ParseConfig(s.session.Input.Setup.Stored())
	if err != nil {
		return &config.Config{}, unknown("the configuration cannot be read: %v", err)
	}
	return parsed, nil
}

func (s *Scope) tiers() ([]tier, error) {
	parsed, err := s.config()
	return lists.Map(parsed.Tiers, func(entries []config.Plugin) tier {
		return tier{lists.Map(entries, func(entry config.Plugin) plugin {
			registered, _ := lists.Find(s.survey().plugins, func(r trace.Registration) bool { return r.Plugin == entry.Name })
			return plugin{entry.Name, valuesOf(entry.Arguments), registered.Points}
		})}
	}), err
}

func valuesOf(arguments config.Arguments) map[string]any {
	values := map[string]any{}
	for _, key := range arguments.Keys() {
		switch {
		case arguments.Is(key, config.Number):
			values[key] = arguments.Float(key, 0)
		case arguments.Is(key, config.String):
			values[key] = arguments.String(key)
		case arguments.Is(key, config.Bool):
			values[key] = arguments.Bool(key, false)
		case arguments.Is(key, config.Mapping):
			values[key] = valuesOf(arguments.Section(key))
		}
	}
	return values
}

// points lists the plugins at each extension point, in the order that they are asked.
func (s *Scope) points() map[string][]string {
	points := map[string][]string{}
	for _, r := range s.survey().plugins {
		for _, point := range r.Points {
			points[point.String()] = append(points[point.String()], r.Plugin)
		}
	}
	return points
}
