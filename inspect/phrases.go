package inspect

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// The most names that a sentence, and the most objects that a cause, lists.
const (
	maxNames   = 3
	maxObjects = 10
)

// subject writes "1 pod runs" or "2 pods run".
func subject(n int, noun, singular, plural string) string {
	return text.Count(n, noun) + " " + text.Agree(n, singular, plural)
}

// nameList writes the first few of the distinct names, in order.
func nameList(names []string) string {
	return text.List(slices.Compact(slices.Sorted(slices.Values(names))), maxNames)
}

// someOf writes the examples of a set of the given size.
func someOf(examples []string, size int) string {
	examples = lists.First(examples, maxNames)
	if size > len(examples) {
		return strings.Join(examples, ", ") + " and " + strconv.Itoa(size-len(examples)) + " more"
	}
	return text.List(examples, 0)
}

func quantities(amounts cluster.Resources) string {
	return text.List(lists.Map(amounts, quantityOf), 0)
}

func quantityOf(a cluster.Amount) string { return text.Quantity(a.Name, a.Value) }

// podsPhrase writes "pod a" or "3 pods (a, b and c)".
func podsPhrase(pods []*cluster.Pod) string {
	if len(pods) == 1 {
		return "pod " + pods[0].Name
	}
	return fmt.Sprintf("%d pods (%s)", len(pods), nameList(lists.Map(pods, (*cluster.Pod).GetName)))
}

// podNames writes the first few pods as "namespace/name".
func podNames(pods []*cluster.Pod) string {
	return someOf(lists.Map(lists.First(pods, maxNames), func(pod *cluster.Pod) string { return cluster.NameOf(pod) }), len(pods))
}

func namesIn[T cluster.Object](objects iter.Seq[T]) []string {
	return lists.Map(slices.Collect(objects), T.GetName)
}

// ownerName names an object as its owner would know it.
func ownerName(o Object) string { return o.Top().String() }

// kindAndName writes "Deployment web".
func kindAndName(key cluster.Key) string { return key.Kind.Name() + " " + key.Name }
