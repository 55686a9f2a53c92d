package redact

import (
	"regexp"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"
)

// masked stands for what was removed.
const masked = "***"

// vocabulary holds those of [cluster.TrimMessage]'s words that stay even if a
// name has them too: answers go by them, and they say nothing of a cluster.
var vocabulary = setOf(`a admission affinity allocated already an and anti-affinity any are assigned available back-off be because
	bind binding bound but by can cannot capability claim cluster condition container containers could cpu crashloopbackoff create
	created creating deleted denied deployment didn't disk error errimagepull evicted exceed exceeded exist failed find for
	forbidden found free from gang group had has have image imagepullbackoff immediate in insufficient is job limit limited match max
	maximum memory minavailable minimum missing must name no node node(s) nodes not number of on once origin over overused
	pending per persistentvolumeclaim persistentvolumeclaims pipelined pod pod's podgroup pods ports possibly predicated
	preempt preemption pressure priorityclass pull pulling queue quota ratio ready reason reclaim released releasing replicas
	request requested resource resources restarting role rules running runtimeclass satisfied scaled schedulable scheduled selector
	affinity/selector skip spec specified specify spread statefulset status succeeded taint taint(s) task tasks that the to topology
	unavailable unbound unready unschedulable untolerated usage used volume volumes was webhook were with zone`)

// figure matches a count, a ratio or a quantity, but no address or long ID.
var figure = regexp.MustCompile(`^\d{1,6}([./]\d{1,6})?([KMGTP]i|[mkMGTP])?$`)

// missingClass finds a name that answers go by, and that no object need have.
var missingClass = regexp.MustCompile(`(?:no PriorityClass with name |RuntimeClass \\?")([a-z0-9.-]+)`)

// message keeps what is known to be harmless of a text that could hold anything.
func (r *redactor) message(text string) string {
	if !r.names.settled {
		if match := missingClass.FindStringSubmatch(text); match != nil {
			r.names.of(match[1])
		}
		return text
	}
	return replaceTerms(text, r.term)
}

func replaceTerms(text string, replace func(string) string) string {
	inTerm := func(c rune) bool { return !unicode.IsSpace(c) && !strings.ContainsRune(`"<>[]{},;:=`, c) }
	return replaceRuns(text, inTerm, func(term string) string {
		bare := strings.TrimRight(term, ".")
		return replace(bare) + term[len(bare):]
	})
}

// ownWords are those of a trace's notes and a shadow's verdicts that the vocabulary lacks.
// To give one the alias of a name that has it too would also give that name away.
var ownWords = setOf(`admitted after again all allocate another api as at backfill began begins behind built-in closing configuration
	copy enqueue fell finishing force gangs good half hit hits it last left loaded lost more most none nothing one only other out
	previous read reads recording refused run sample saw scheduler scores searches see server session sessions shadow shuffle so
	started stays stopped taken than them this trace until vcdebug-scheduler victims view volcano waited waiting where which
	without would writer`)

var duration = regexp.MustCompile(`^(\d{1,4}(\.\d{1,3})?(ms|s|m|h))+$`)

// ownTerm is term for a sentence of this program's.
func (r *redactor) ownTerm(term string) string {
	word := strings.ToLower(strings.Trim(term, "()"))
	if _, isNode := r.nodes[term]; !isNode && (ownWords.Has(word) || duration.MatchString(word)) {
		return term
	}
	return r.term(term)
}

func (r *redactor) term(term string) string {
	resource := strings.TrimPrefix(strings.TrimPrefix(term, "requests."), "limits.")
	switch alias, isNode := r.nodes[term]; {
	case isNode:
		return alias
	case r.resources[resource] != "":
		return strings.TrimSuffix(term, resource) + r.resources[resource]
	case vocabulary.Has(strings.ToLower(term)):
		return term
	// A long number that is also a name or a label's value may be an account.
	case figure.MatchString(term) && (len(term) <= 4 || !isNumber(term) || !r.names.knows(term)):
		return term
	case r.names.knows(term) && strings.ContainsFunc(term, unicode.IsLetter):
		return r.names.of(term)
	}
	return masked
}

func setOf(words string) sets.Set[string] { return sets.New(strings.Fields(words)...) }
