package fix

import (
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// maxNames bounds the names in a sentence.
const maxNames = 3

func (p plan) words() string {
	words := lists.Map(p, func(m move) string { return m.words })
	if last := len(words) - 1; last > 0 {
		words[last] = "and " + words[last]
	}
	return strings.Join(words, "; ")
}

func nameOf(key cluster.Key) string {
	if key.Namespace == "" {
		return key.Name
	}
	return key.Namespace + "/" + key.Name
}

// the writes "the queue a" or "the queues a and b".
func the(noun string, names []string) string {
	if len(names) > 1 {
		noun = text.Plural(noun)
	}
	return "the " + noun + " " + text.List(names, maxNames)
}

// its writes "its pod" or "its 2 pods".
func its(n int, noun string) string {
	if n == 1 {
		return "its " + noun
	}
	return "its " + text.Count(n, noun)
}

func capitalized(words string) string { return strings.ToUpper(words[:1]) + words[1:] }

func sentence(words string) string { return capitalized(words) + "." }

// listOf writes every one of the items.
func listOf[T fmt.Stringer](items []T) string { return text.List(lists.Map(items, T.String), 0) }
