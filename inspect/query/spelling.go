package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// source is an expression in plain CEL, and the way back to what was typed.
type source struct {
	strings.Builder
	typed string
	// offsets holds, for each character, the byte of typed that it came from.
	offsets []int
}

// patterns are compiled on first use, which spares the program's start.
var patterns = sync.OnceValue(func() (p struct{ token, amount, name, resource, label *regexp.Regexp }) {
	const quoted = `[rR](?:'[^']*'|"[^"]*")|'''.*?'''|""".*?"""|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"`
	p.token = regexp.MustCompile(`^(?s:` + quoted + `|[=!<>]=|\d+\.\d\w*|\w+|.)`)
	p.amount = regexp.MustCompile(`^\d+(\.\d+)?([KMGTPE]i|[mkMGT])$`)
	p.name = regexp.MustCompile(`^/[a-z0-9][\w.-]*`)
	p.resource = regexp.MustCompile(`^\.([a-z0-9-]+(\.[a-z0-9-]+)+/[\w.-]*\w|ephemeral-storage|hugepages-\w+|attachable-volumes-[a-z.-]*[a-z])`)
	p.label = regexp.MustCompile(`^\.[\w.-]+(/[\w.-]+)?`)
	return p
})

// The fields whose keys may follow a dot, whatever they consist of.
var (
	resourceFields = strings.Fields(`allocatable allocated capability capacity deserved elastic guarantee hard idle limit limits
		minResources offered overhead pipelined releasing remaining request requests reserved resource total usage used`)
	labelFields = strings.Fields(`annotations arguments labels matchLabels nodeSelector parts`)
)

// spellOut turns queue/test into queues["test"], idle.nvidia.com/gpu into
// idle["nvidia.com/gpu"], and 16Gi into a number.
func spellOut(typed string) *source {
	s := &source{typed: typed}
	for at := 0; at < len(typed); {
		word := patterns().token.FindString(typed[at:])
		plain, length := shorthand(word, typed[at+len(word):], strings.HasSuffix(typed[:at], "."))
		if length == 0 {
			plain, length = word, len(word)
		}
		s.WriteString(plain)
		for i := range plain {
			s.offsets = append(s.offsets, at+min(i, length-1))
		}
		at += length
	}
	return s
}

// shorthand returns the CEL for one that begins with word, and its length as typed, or 0.
func shorthand(word, rest string, isField bool) (plain string, length int) {
	var key string
	switch {
	case isField && slices.Contains(resourceFields, word):
		key = patterns().resource.FindString(rest)
	case isField && slices.Contains(labelFields, word):
		key = patterns().label.FindString(rest)
		if strings.HasPrefix(rest[len(key):], "(") {
			key = key[:max(strings.LastIndexByte(key, '.'), 0)]
		}
	case isField:
	case patterns().amount.MatchString(word):
		quantity, _ := resource.ParseQuantity(word) // The pattern admits nothing else.
		// As a plain double, CEL would refuse to compare it with an int.
		return "dyn(" + strconv.FormatFloat(quantity.AsFloat64Slow(), 'e', -1, 64) + ")", len(word)
	case patterns().name.MatchString(rest):
		return reference(word, rest)
	}
	if key == "" {
		return "", 0
	}
	return word + "[" + strconv.Quote(key[1:]) + "]", len(word) + len(key)
}

// reference reads KIND/NAME or KIND/NAMESPACE/NAME. The name ends before the first of the kind's fields.
func reference(word, rest string) (plain string, length int) {
	collection := collectionFor(word)
	if collection == "" {
		return "", 0
	}
	name := patterns().name.FindString(rest)
	if !strings.Contains(name, ".") {
		name += patterns().name.FindString(rest[len(name):])
	}
	parts, object := strings.Split(name, "."), variableNamed(collection).shape().item()
	if at := slices.IndexFunc(parts[1:], object.endsName); at >= 0 {
		name = strings.Join(parts[:at+1], ".")
	}
	key := name[1:]
	if collection == "objects" {
		key = word + name
	}
	return collection + "[" + strconv.Quote(key) + "]", len(word) + len(name)
}

// endsName reports whether a part of a dotted text is a field of the object rather than more of its name.
func (s shape) endsName(part string) bool {
	if part == "" || part != strings.ToLower(part) {
		return true
	}
	return slices.Contains(s.names(), part) || slices.Contains([]string{"metadata", "spec", "status", "data", "value"}, part)
}

// collectionFor returns the variable that holds the objects of the kind called word, or "".
func collectionFor(word string) string {
	switch {
	case word == "job", cluster.KindPodGroup.IsCalled(word):
		return "jobs"
	case word == "task":
		return "tasks"
	case cluster.KindPod.IsCalled(word):
		return "pods"
	case cluster.KindNode.IsCalled(word):
		return "nodes"
	case len(word) == 1: // It is more likely the variable of a loop.
		return ""
	case cluster.KindQueue.IsCalled(word):
		return "queues"
	case slices.ContainsFunc(allKinds(nil), func(kind cluster.Kind) bool { return kind.IsCalled(word) }):
		return "objects"
	}
	return ""
}

// offset returns the byte of the typed text that a character came from.
func (s *source) offset(character int) int {
	if character < 0 || character >= len(s.offsets) {
		return len(s.typed)
	}
	return s.offsets[character]
}

// complaint words the first of CEL's, and points at its place.
func (s *source) complaint(issues *cel.Issues) error {
	first := issues.Errors()[0]
	message := strings.TrimPrefix(first.Message, "Syntax error: ")
	// The parser lists every token that it would have taken.
	message, _, _ = strings.Cut(message, " expecting {")
	if name, undeclared := strings.CutPrefix(message, "undeclared reference to '"); undeclared {
		name, _, _ = strings.Cut(name, "'")
		return fmt.Errorf("there is no function %q%s", name, text.DidYouMean(name, functionNames))
	}
	at := s.offset(first.Location.Column())
	switch rest := s.typed[at:]; {
	case first.Location.Line() != 1:
		return errors.New(message)
	case rest == "":
		return errors.New("the expression is not finished")
	case patterns().token.FindString(rest) == "=":
		message = "to compare, write =="
	}
	return fmt.Errorf("at column %d, %q: %s", utf8.RuneCountInString(s.typed[:at])+1, patterns().token.FindString(s.typed[at:]), message)
}

var functionNames = strings.Fields(`all contains double duration endsWith exists exists_one filter has int map matches max min
	orValue quantity size startsWith string sum timestamp transformList transformMap`)
