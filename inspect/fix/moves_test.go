package fix

import (
	"slices"
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

func TestEveryCauseHasMovesOrSaysWhyNot(t *testing.T) {
	for _, code := range inspect.Codes() {
		row := remedies[code]
		if hasMoves := row.byRule || len(row.finders) > 0; hasMoves == (row.none != "") {
			t.Errorf("%s must have either moves or a reason for having none", code)
		}
	}
	if len(remedies) != len(inspect.Codes()) {
		t.Errorf("%d rows for %d causes", len(remedies), len(inspect.Codes()))
	}
}

// neitherCauseNorVeto are the rules that only tell how a session went.
var neitherCauseNorVeto = []trace.Code{
	trace.CodeAlone, trace.CodeOlder, trace.CodeLowerIndex, trace.CodeLowerUID, trace.CodeEarlierName, trace.CodeLinedUpFirst,
	trace.CodeNoMinResources, trace.CodeNoEnqueueAction, trace.CodeWaitedTooLong, trace.CodeNotStarving, trace.CodeNotAdmitted,
	trace.CodeConfiguration, trace.CodeMetricsMissing, trace.CodeMetricsStale, trace.CodeScriptFailed, trace.CodeUnreadable,
	trace.CodeRoleFailed, trace.CodeNeverPreempts, trace.CodeNominated, trace.CodeSameAsBefore,
	trace.CodeNoCandidates, trace.CodeNoVictims, trace.CodeVictimsTooFew, trace.CodeStillOverLimit, trace.CodeStillRefused,
	trace.CodeOutranked, trace.CodeVictimsUnseen, trace.CodeRuleBroken,
	trace.CodeByChance, trace.CodeEvictedInVain, trace.CodeNodesNotReady, trace.CodeQueueDropped,
}

func TestEveryRuleThatMovesDependOnHasARow(t *testing.T) {
	needless := slices.Clone(neitherCauseNorVeto)
	for code, row := range remedies {
		// The rules of EvictionBlocked are vetoes, each of which needs its own moves.
		if !row.byRule && code != inspect.EvictionBlocked {
			needless = append(needless, code.Rules()...)
		}
	}
	for _, rule := range narrate.Codes() {
		if _, found := movesByRule[rule]; found == slices.Contains(needless, rule) {
			t.Errorf("%s has a row: %t, and needs one: %t", rule, found, !found)
		}
	}
}

func TestLessOfAnyResourceIsProgressWhereEachNodeLacksAnother(t *testing.T) {
	asking := func(cores, mostMemory float64) obstacle {
		return obstacleOf(&inspect.Cause{Code: inspect.Fragmentation, Subject: "memory", Nodes: &survey.Tally{Room: []survey.Room{
			{Resource: "memory", Wanted: 8, MostFree: mostMemory}, {Resource: "cpu", Wanted: cores, MostFree: 4},
		}}})
	}
	if asking(2, 8) == asking(1.5, 8) {
		t.Error("fewer cores made no difference")
	}
	if asking(2, 4) != asking(1.5, 4) {
		t.Error("fewer cores made a difference, though every node lacks memory")
	}
}

func TestAPlanIsKnownByItsChanges(t *testing.T) {
	weight := func(queue, patch string) inspect.Change {
		return inspect.Change{Op: "patch", APIVersion: "scheduling.volcano.sh/v1beta1", Kind: "Queue", Name: queue, Patch: []byte(patch)}
	}
	of := func(words string, changes ...inspect.Change) string {
		return (&trial{plan: plan{{words: words}}, changes: changes}).fingerprint()
	}
	a, b := weight("a", `{"spec":{"weight":2}}`), weight("b", `{"spec":{"weight":2}}`)
	if of("raise both", a, b) != of("in other words", b, a) {
		t.Error("the words, or the order, made a difference")
	}
	if of("raise", a) == of("raise", b) || of("raise", a) == of("raise", weight("a", `{"spec":{"weight":3}}`)) {
		t.Error("the object, or the value, made no difference")
	}
}
