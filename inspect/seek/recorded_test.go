package seek

import (
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/inspect/bridge"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/trace"
)

// eachRecorded visits the first sessions of every known cluster, under each behaviour.
func eachRecorded(t *testing.T, visit func(*Scene)) {
	var inputs []cluster.Input
	for _, c := range fixtures.Cases() {
		in, origin, err := cluster.ReadFS(fixtures.FS, c.Path)
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, source.FromInput(in, origin).Input())
	}
	for _, workload := range scale.Workloads() {
		inputs = append(inputs, scale.Build(workload, 10))
	}
	for _, in := range inputs {
		for _, in.Setup.Behavior = range []cluster.Behavior{cluster.Volcano115, cluster.KubeBatch} {
			first, err := scheduler.Prepare(in)
			if err != nil {
				continue // Not every configuration suits kube-batch.
			}
			sim := simulation.Start(first)
			for range 2 {
				session := sim.Step(scheduler.Options{}).Session
				session.Origin.Kind = cluster.FromFiles
				visit(NewScene(trace.NewMemory(session), step.NewTree(session)))
			}
		}
	}
}

func TestNoTermsAreRefusedThatAStepMeets(t *testing.T) {
	met := map[trace.Kind]bool{}
	eachRecorded(t, func(s *Scene) {
		for k := range keyCount + 1 {
			for _, outcome := range []trace.Outcome{0, trace.Permit, trace.Reject, trace.Abstain} {
				b := Breakpoint{outcome: outcome, particular: true}
				if k < keyCount {
					b.names[k].is = "*"
				}
				stops, _ := s.Stops(t.Context(), []Breakpoint{b})
				for _, stop := range stops {
					e := s.Event(stop.Step)
					b.kinds, b.points, met[e.Kind] = []trace.Kind{e.Kind}, nil, true
					if point := pointOf(e); point != 0 {
						b.points = []trace.Point{point}
					}
					if err := b.contradiction(); err != nil {
						t.Fatalf("%+v meets the terms, but: %v", e, err)
					}
				}
			}
		}
	})
	for kind := trace.KindOpen; kind.Known(); kind++ {
		if _, described := traitsOf[kind]; !described || !met[kind] {
			t.Errorf("the kind %s has traits: %t; some session had one: %t", kind, described, met[kind])
		}
	}
}

// The name that a step shows must stop at that step, or at one that it is part of.
func TestEveryStepLeadsToVolcanoAndBack(t *testing.T) {
	parsed := map[string]Breakpoint{}
	eachRecorded(t, func(s *Scene) {
		if s.Session.Input.Setup.Behavior == cluster.KubeBatch {
			return
		}
		src := bridge.For(s.Session)
		for i := range s.Len() {
			e, place := s.Event(i), src.Place(s.Tree, i)
			unlisted := slices.DeleteFunc(place.Unlisted, func(plugin string) bool {
				// Volcano lacks the first two, and of the filters has only predicates look at a pod beforehand.
				return plugin == "arbiter" || plugin == "kube-policy" || e.Point == trace.PointPrePredicate && plugin != "predicates"
			})
			if (len(place.Stack) == 0) != (e.Kind == trace.KindWarning) || len(unlisted) > 0 {
				t.Fatalf("%+v has the stack %v, and no function of %q", e, lists.Map(place.Stack, bridge.Frame.Function), unlisted)
			}
			if e.Kind == trace.KindAsk && !strings.Contains(place.Stack[0].Name, e.Point.String()) && !strings.Contains(place.Stack[0].Name, "topology") {
				t.Fatalf("%s in %s is said to be asked in %s", e.Point, s.Action(i), place.Stack[0].Name)
			}
			for _, f := range place.Plugins {
				if _, known := parsed[f.Name]; !known {
					parsed[f.Name] = parse(t, f.Name)
				}
				if !newMatcher(parsed[f.Name], s).stopsAt(i) {
					t.Fatalf("%s does not stop at %+v", f.Name, e)
				}
			}
		}
	})
	for _, name := range bridge.Names() {
		if len(bridge.Terms(name)) == 0 {
			t.Errorf("%s stands for no terms", name)
		}
		parse(t, name)
	}
}

func BenchmarkStops(b *testing.B) {
	prepared, err := scheduler.Prepare(scale.Build("burst", 5000))
	if err != nil {
		b.Fatal(err)
	}
	session := prepared.Run(scheduler.Options{}).Session
	scene := NewScene(trace.NewMemory(session), step.NewTree(session))
	for _, terms := range []string{"discard", "pod=nosuch", "plugin=gang reject", "score<10", "allocate if node.idle.cpu < 1"} {
		b.Run(terms, func(b *testing.B) {
			breakpoints := []Breakpoint{parse(b, terms)}
			for b.Loop() {
				_, _ = scene.Stops(b.Context(), breakpoints)
			}
		})
	}
}
