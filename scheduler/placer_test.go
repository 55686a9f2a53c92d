package scheduler_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// try places job's waiting pods on the named nodes, and describes all that came of it.
func try(s *session.Session, job *session.Job, names ...string) (*session.Placer, string) {
	var nodes []*session.Node
	for _, name := range names {
		nodes = append(nodes, s.NodeNamed(name))
	}
	placer, tasks := &session.Placer{Statement: s.NewStatement()}, job.Tasks((*session.Task).Pending)
	placer.Place(session.NewPriorityQueue(tasks, s.CompareTasks), s.NewNodeSet(nodes...))
	var words []string
	for _, t := range tasks {
		var refused int32
		for _, tally := range t.Refused {
			refused += tally.Nodes
		}
		if t.Node != nil {
			words = append(words, fmt.Sprint(t.Pod.Name, "→", t.Node.Name(), t.Tried.Reservation.Volumes))
		} else {
			words = append(words, fmt.Sprint(t.Pod.Name, "✗", refused))
		}
	}
	return placer, strings.Join(words, " ")
}

func gangWithVolumes(t *testing.T) *scheduler.Scheduler {
	const role = "metadata.annotations: {scheduling.k8s.io/group-name: a, volcano.sh/task-spec: worker}"
	in := input(t, configured("allocate", base, justFilters),
		node("n1", "cpu: 1"), node("n2", "cpu: 1"), node("n3", "cpu: 1"), node("n4", "cpu: 9"),
		class(staticOnly), claim("x"), claim("w"), volume("large", "9Gi"), volume("small", "2Gi"),
		group("a", 2), pod("a-0", "cpu: 1", role, mounting("x")), pod("a-1", "cpu: 1", role, mounting("w")))
	in.Setup.IgnoredProvisioners = []string{staticOnly}
	return prepare(t, in)
}

func TestAGangThatFailsOnOneSetIsPlacedOnAnother(t *testing.T) {
	s := gangWithVolumes(t)
	after := s.RunAfter(func(ssn *session.Session) {
		job, state := ssn.Jobs[0], ssn.State()
		placer, got := try(ssn, job, "n1")
		expect(t, "the try on too small a set", got, "a-0→n1[{x small}] a-1✗1")
		expect(t, "whether the role has failed", job.Unfit("worker") != nil, true)
		placer.Undo()
		expect(t, "whether a failure is left", job.AnyUnfit(), false)
		expect(t, "the state", ssn.State(), state)

		// So many sets use up the tables, and later ones get the memory of earlier ones.
		for i := range 1000 {
			placer, _ = try(ssn, job, []string{"n4", "n1", "n3"}[i%3])
			placer.Undo()
		}
		placer, got = try(ssn, job, "n2", "n3")
		expect(t, "the try on another", got, "a-0→n2[{x small}] a-1→n3[{w large}]")
		placer.Commit()
	})
	expect(t, "the outcome", outcome(after), "a-0→n2 a-1→n3")
	expect(t, "the volume handed to the bind", after.Binds[1].Volumes[0].Volume, "large")
}

func TestUndoAfterCommitChangesNothing(t *testing.T) {
	after := gangWithVolumes(t).RunAfter(func(ssn *session.Session) {
		placer, _ := try(ssn, ssn.Jobs[0], "n2", "n3")
		defer placer.Undo()
		placer.Commit()
	})
	expect(t, "the outcome", outcome(after), "a-0→n2 a-1→n3")
	expect(t, "the number of volumes handed to the bind", len(after.Binds[0].Volumes), 1)
}

func TestUndoTakesBackEveryPartOfATry(t *testing.T) {
	gangWithVolumes(t).RunAfter(func(ssn *session.Session) {
		job, placer := ssn.Jobs[0], session.Placer{Statement: ssn.NewStatement()}
		tasks := job.Tasks((*session.Task).Pending)
		placer.Place(session.InOrder(tasks[:1]), ssn.NewNodeSet())
		placer.Place(session.InOrder(tasks[1:]), ssn.NewNodeSet(ssn.NodeNamed("n4")))
		expect(t, "whether one pod failed and one was placed", job.AnyUnfit() && tasks[1].Node != nil, true)
		placer.Undo()
		expect(t, "whether a failure or a step is left", job.AnyUnfit() || tasks[1].Tried.Node != nil, false)
	})
}

func TestARecordedTryThatIsUndoneEndsInADiscard(t *testing.T) {
	after := gangWithVolumes(t).RunAfterRecorded(func(ssn *session.Session) {
		placer, _ := try(ssn, ssn.Jobs[0], "n1")
		placer.Undo()
	})
	var statements []string
	for e, statement := range details[*trace.Statement](after) {
		statements = append(statements, fmt.Sprint(e.Kind == trace.KindDiscard, len(statement.Operations)))
	}
	expect(t, "whether each statement is a discard, and its steps", statements, []string{"true 1", "false 2"})
	expect(t, "the number of rows in the try's table", len(tableOf(t, after, "a-0").Rows), 1)
}

func TestTheStateTellsReservationsApart(t *testing.T) {
	gangWithVolumes(t).RunAfter(func(ssn *session.Session) {
		// The pods land on one node in either order, but swap their volumes.
		stateAfter := func(tasks ...*session.Task) uint64 {
			placer := session.Placer{Statement: ssn.NewStatement()}
			defer placer.Undo()
			expect(t, "whether a pod failed", placer.Place(session.InOrder(tasks), ssn.NewNodeSet(ssn.NodeNamed("n4"))).Failed, false)
			return ssn.State()
		}
		tasks := ssn.Jobs[0].Tasks((*session.Task).Pending)
		first, swapped, again := stateAfter(tasks[0], tasks[1]), stateAfter(tasks[1], tasks[0]), stateAfter(tasks[0], tasks[1])
		if first == swapped || first != again {
			t.Errorf("the states are %x, swapped %x, and again %x", first, swapped, again)
		}
	})
}

func someNodes(in cluster.Input, chance *rand.Rand) (names []string) {
	for node := range in.Cluster.Nodes().All() {
		if chance.IntN(2) == 0 {
			names = append(names, node.Name)
		}
	}
	return names
}

func TestATryThatIsUndoneLeavesNoMark(t *testing.T) {
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		s, first, second := prepare(t, in), someNodes(in, chance), someNodes(in, chance)
		tryOn := func(sets ...[]string) (last []string, r *scheduler.Result) {
			r = s.RunAfter(func(ssn *session.Session) {
				for _, set := range sets {
					last = nil
					for _, job := range ssn.Jobs {
						placer, got := try(ssn, job, set...)
						last = append(last, got)
						placer.Undo()
					}
				}
			})
			return last, r
		}
		fresh, _ := tryOn(second)
		retried, after := tryOn(first, second)
		expect(t, "the second try", retried, fresh)
		clean := s.Run(scheduler.Options{})
		expect(t, "the decisions afterwards", decisionsOf(after), decisionsOf(clean))
		expect(t, "the tables afterwards", unnumbered(tablesOf(after.Session)), unnumbered(tablesOf(clean.Session)))
	})
}

// unnumbered keeps each refusal's reasons but not its number, which says only when a session first met it.
func unnumbered(tables []*trace.Table) []*trace.Table {
	for _, table := range tables {
		for i := 0; table != nil && i < len(table.Rows); i++ {
			table.Rows[i].Fit = min(table.Rows[i].Fit, 0)
		}
	}
	return tables
}

func TestASetOfNodesHasTheRowsOfTheWholeTable(t *testing.T) {
	names := func(nodes []*session.Node) (names []string) {
		for _, n := range nodes {
			names = append(names, n.Name())
		}
		return names
	}
	forRandomClusters(t, func(in cluster.Input, chance *rand.Rand) {
		prepare(t, in).RunAfter(func(ssn *session.Session) {
			nodes := slices.DeleteFunc(slices.Clone(ssn.Nodes), func(*session.Node) bool { return chance.IntN(2) == 0 })
			set, statement := ssn.NewNodeSet(nodes...), ssn.NewStatement()
			defer statement.UndoTo(0)
			for _, job := range ssn.Jobs {
				for _, task := range job.Tasks((*session.Task).Pending) {
					whole := ssn.TableFor(task, session.Placing)
					whole.Filter(task, nil)
					passing := whole.Passing()
					want := slices.DeleteFunc(slices.Clone(passing), func(n *session.Node) bool { return !slices.Contains(nodes, n) })
					within := ssn.TableWithin(task, session.Placing, set)
					expect(t, "the number that pass", within.Filter(task, nil), len(want))
					expect(t, "the nodes that pass", names(within.Passing()), names(want))
					ranked := names(walked(ssn, within, task))
					// A new set of the same nodes has a table that followed no step.
					fresh := ssn.TableWithin(task, session.Placing, ssn.NewNodeSet(nodes...))
					fresh.Filter(task, nil)
					expect(t, "the order by score", ranked, names(walked(ssn, fresh, task)))
					if len(want) > 0 {
						best, _ := within.Choose(task)
						expect(t, "whether the choice is among them", slices.Contains(want, best), true)
					}
					// A step outside the set can change the rows within it.
					if len(passing) > 0 {
						statement.Allocate(within, task, passing[chance.IntN(len(passing))])
					}
				}
			}
		})
	})
}

// walked returns the nodes in the order in which a search for victims tries them.
func walked(ssn *session.Session, table *session.Table, task *session.Task) (nodes []*session.Node) {
	ssn.NewVictimSelector(trace.PointPreemptable).Walk(table, task, func(n *session.Node) trace.Code {
		nodes = append(nodes, n)
		return trace.CodeNoVictims
	})
	return nodes
}
