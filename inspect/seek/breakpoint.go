package seek

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/inspect/bridge"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Breakpoint stops at the steps that meet all of its terms. If they name only
// subjects, it stops on entering them, as a breakpoint on a function does.
type Breakpoint struct {
	text string
	// meaning is the terms with Volcano's functions spelt out, if there are any.
	meaning string
	names   [keyCount]filter
	// A step may be of any one of kinds, and of none of notKinds, and ask any one of points.
	kinds, notKinds []trace.Kind
	points          []trace.Point
	outcome         trace.Outcome
	// figures are those of the step that terms compare.
	figures []string
	// differs is set by the term differed.
	differs bool
	// particular is set by a term that is a trigger, and picks steps as a kind does.
	particular bool
	// triggers are asked in order, once the terms are met.
	triggers []Trigger
}

// A key is what comes before the = of a term.
type key int

const (
	job key = iota
	pod
	node
	queue
	action
	plugin
	code
	keyCount
)

var keyNames = [keyCount]string{"job", "pod", "node", "queue", "action", "plugin", "code"}

func (k key) String() string { return keyNames[k] }

func (b Breakpoint) String() string { return b.text }

// Meaning returns the terms that the names of Volcano's functions stand for, or "" if none was used.
func (b Breakpoint) Meaning() string { return b.meaning }

// Job returns the pattern of job=, or "".
func (b Breakpoint) Job() string { return string(b.names[job].is) }

// Queue returns the pattern of queue=, or "".
func (b Breakpoint) Queue() string { return string(b.names[queue].is) }

// Points returns the extension points that the terms name, of which a step must ask one.
func (b Breakpoint) Points() []trace.Point { return b.points }

// Terms returns b without its triggers, which stops wherever b does.
func (b Breakpoint) Terms() Breakpoint {
	b.triggers = nil
	return b
}

var conditionMark = regexp.MustCompile(`(^|\s)if(\s|$|\()`)

// ParseBreakpoint reads terms such as "job=lab/train discard", which "if" and
// a condition may follow. It refuses those that no step of any session can meet.
func ParseBreakpoint(line string) (Breakpoint, error) {
	line = strings.TrimSpace(line)
	if expression, watches := strings.CutPrefix(line+" ", "watch "); watches {
		return parseWatch(expression)
	}
	head, condition, conditional := line, "", false
	if at := conditionMark.FindStringSubmatchIndex(line); at != nil {
		head, condition, conditional = line[:at[0]], strings.TrimSpace(line[at[4]:]), true
	}
	terms := strings.Fields(head)
	if len(terms) == 0 && !conditional {
		return Breakpoint{}, errors.New("a breakpoint needs a term, such as job=NAME or discard")
	}
	b := Breakpoint{text: strings.Join(terms, " ")}
	if meant := spellOut(terms); !slices.Equal(meant, terms) {
		terms, b.meaning = meant, strings.Join(meant, " ")
	}
	for _, term := range terms {
		if err := b.add(term); err != nil {
			return Breakpoint{}, err
		}
	}
	if b.differs {
		b.addDiffered()
	}
	if conditional {
		b.text = strings.TrimSpace(b.text + " if " + condition)
		if err := b.addCondition(condition); err != nil {
			return Breakpoint{}, err
		}
	}
	if err := b.contradiction(); err != nil {
		return Breakpoint{}, err
	}
	return b, nil
}

// spellOut replaces the names of Volcano's functions, and drops what is said twice.
func spellOut(terms []string) (meant []string) {
	for _, term := range terms {
		stands := []string{term}
		if !strings.ContainsAny(term, "=<>") && !slices.ContainsFunc(words(), func(word string) bool { return strings.EqualFold(word, term) }) {
			if named := bridge.Terms(term); len(named) > 0 {
				stands = named
			}
		}
		for _, term := range stands {
			meant = lists.AppendNew(meant, term)
		}
	}
	return meant
}

var comparison = regexp.MustCompile(`^(.*?)(!=|<=|>=|==|=|<|>)(.*)$`)

func (b *Breakpoint) add(term string) error {
	parts := comparison.FindStringSubmatch(term)
	if parts == nil {
		return b.addWord(term)
	}
	name, operator, value := parts[1], parts[2], parts[3]
	k := key(slices.Index(keyNames[:], name))
	switch negated := operator == "!="; {
	case name == "" || value == "" && k < 0:
		return fmt.Errorf("%q lacks a side: write a term without spaces, such as score<10, or put a condition after if", term)
	case k < 0 && name != "kind":
		return b.addComparison(name, operator, value)
	case strings.ContainsAny(operator, "<>"):
		return fmt.Errorf("%s is no number: use %[1]s= or %[1]s!=", name)
	case value == "":
		return fmt.Errorf("%s needs a name", term)
	case name == "kind" && !negated:
		return b.addWord(value)
	case name == "kind" && named[trace.Kind](value) == 0:
		return fmt.Errorf("%q is no kind of step%s", value, text.DidYouMean(value, names[trace.Kind]()))
	case name == "kind":
		b.notKinds = append(b.notKinds, named[trace.Kind](value))
	case negated:
		b.names[k].not = append(b.names[k].not, pattern(value))
	case b.names[k].is != "":
		return fmt.Errorf("%s= is given twice: set one breakpoint for each", name)
	default:
		b.names[k].is = pattern(value)
	}
	return nil
}

func (b *Breakpoint) addWord(word string) error {
	kind, point, outcome := named[trace.Kind](word), named[trace.Point](word), named[trace.Outcome](word)
	switch {
	case strings.EqualFold(word, differedWord):
		b.differs = true
	case kind != 0:
		b.kinds = append(b.kinds, kind)
	case point != 0:
		b.points = append(b.points, point)
	case outcome != 0 && (b.outcome == 0 || b.outcome == outcome):
		b.outcome = outcome
	case outcome != 0:
		return fmt.Errorf("%q contradicts an earlier term: set one breakpoint for each", word)
	case slices.Contains(known(action), word):
		return fmt.Errorf("%q is an action: write action=%[1]s", word)
	case slices.Contains(known(plugin), word):
		return fmt.Errorf("%q is a plugin: write plugin=%[1]s", word)
	default:
		if near := text.DidYouMean(word[strings.LastIndexByte(word, '.')+1:], Words()); near != "" {
			return fmt.Errorf("%q is no kind of step%s For a name, write job=%s", word, near, word)
		}
		return fmt.Errorf("%q is no kind of step, such as commit or evict; for a name, write job=%s", word, word)
	}
	return nil
}

// Words returns what a breakpoint's terms can be, or begin with.
func Words() []string {
	all := slices.Concat(lists.Map(keyNames[:], func(name string) string { return name + "=" }), words())
	return append(all, lists.Filter(bridge.Names(), func(name string) bool {
		return !slices.ContainsFunc(all, func(word string) bool { return strings.EqualFold(word, name) })
	})...)
}

func words() []string {
	return slices.Concat([]string{"permit", "reject", "abstain"}, names[trace.Kind](), names[trace.Point](), []string{differedWord})
}

type enum interface {
	~uint8
	fmt.Stringer
}

// names lists an enumeration of package trace, which counts from 1.
func names[T enum]() []string {
	var all []string
	undefined := T(math.MaxUint8).String()
	for value := T(1); value.String() != undefined; value++ {
		all = append(all, value.String())
	}
	return all
}

func named[T enum](word string) T {
	return T(1 + slices.IndexFunc(names[T](), func(name string) bool { return strings.EqualFold(name, word) }))
}
