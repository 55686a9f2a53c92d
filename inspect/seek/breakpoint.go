package seek

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Breakpoint stops at the steps that meet all of its terms. Without a kind,
// point, outcome or code it stops only on entering its subject, as a
// breakpoint on a function does.
type Breakpoint struct {
	text                                  string
	job, pod, node, queue, plugin, action pattern
	code                                  pattern
	// A step may be of any one of kinds.
	kinds   []trace.Kind
	point   trace.Point
	outcome trace.Outcome
	// triggers are asked in order, once the terms are met.
	triggers []Trigger
}

func (b Breakpoint) String() string { return b.text }

// ParseBreakpoint reads terms such as "job=lab/train discard".
func ParseBreakpoint(line string) (Breakpoint, error) {
	terms := strings.Fields(line)
	if len(terms) == 0 {
		return Breakpoint{}, errors.New("a breakpoint needs a term, such as job=NAME or discard")
	}
	b := Breakpoint{text: strings.Join(terms, " ")}
	for _, term := range terms {
		if err := b.add(term); err != nil {
			return Breakpoint{}, err
		}
	}
	return b, nil
}

func (b *Breakpoint) add(term string) error {
	key, value, keyed := strings.Cut(term, "=")
	if !keyed {
		return b.addWord(term)
	}
	if key == "kind" {
		return b.addWord(value)
	}
	field := b.field(key)
	switch {
	case field == nil:
		return fmt.Errorf("unknown key %q: use job, pod, node, queue, plugin, action, code or kind", key)
	case value == "":
		return fmt.Errorf("%s= needs a name", key)
	case *field != "":
		return fmt.Errorf("%s= is given twice: set one breakpoint for each", key)
	}
	*field = pattern(value)
	return nil
}

func (b *Breakpoint) field(key string) *pattern {
	return map[string]*pattern{
		"job": &b.job, "pod": &b.pod, "node": &b.node, "queue": &b.queue,
		"plugin": &b.plugin, "action": &b.action, "code": &b.code,
	}[key]
}

func (b *Breakpoint) addWord(word string) error {
	kind, point, outcome := named[trace.Kind](word), named[trace.Point](word), named[trace.Outcome](word)
	switch {
	case kind != 0:
		b.kinds = append(b.kinds, kind)
	case point != 0 && b.point == 0:
		b.point = point
	case outcome != 0 && b.outcome == 0:
		b.outcome = outcome
	case point != 0 || outcome != 0:
		return fmt.Errorf("%q contradicts an earlier term: set one breakpoint for each", word)
	default:
		if near := text.DidYouMean(word, Words()); near != "" {
			return fmt.Errorf("%q is no kind of step%s For a name, write job=%s", word, near, word)
		}
		return fmt.Errorf("%q is no kind of step, such as commit or evict; for a name, write job=%s", word, word)
	}
	return nil
}

// Words returns what a breakpoint's terms can be, or begin with.
func Words() []string {
	keys := []string{"job=", "pod=", "node=", "queue=", "plugin=", "action=", "code=", "permit", "reject", "abstain"}
	return slices.Concat(keys, names[trace.Kind](), names[trace.Point]())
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

// A pattern is a name in which * stands for any text.
type pattern string

// matches accepts "namespace/name" by its name alone, unless p has a slash.
func (p pattern) matches(name string) bool {
	if !strings.Contains(string(p), "/") {
		name = name[strings.IndexByte(name, '/')+1:]
	}
	head, rest, wild := strings.Cut(string(p), "*")
	if !wild {
		return name == head
	}
	name, ok := strings.CutPrefix(name, head)
	for ok && strings.Contains(rest, "*") {
		head, rest, _ = strings.Cut(rest, "*")
		_, name, ok = strings.Cut(name, head)
	}
	return ok && strings.HasSuffix(name, rest)
}

// accepts is matches for a term that may be absent, and a subject that may be too.
func (p pattern) accepts(name string) bool { return p == "" || name != "" && p.matches(name) }
