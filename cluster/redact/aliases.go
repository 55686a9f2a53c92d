package redact

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/sets"
)

// reservedWords make up the names that mean something to Kubernetes or
// Volcano, such as kube-system, system-node-critical and podgroup-<uid>.
var reservedWords = strings.Fields(`default root kube system volcano batch scheduler configmap
	cluster node critical podgroup true false latest`)

// aliases replaces a name word by word, each word always by the same alias.
// So names built from others, such as <job>-<task>-<index>, stay related. The
// aliases sort as the words do and punctuation stays, so names keep their order.
//
// It takes two passes: until settle is called, of only notes the words.
type aliases struct {
	byWord  map[string]string
	kept    sets.Set[string]
	settled bool
}

func newAliases() *aliases {
	return &aliases{byWord: map[string]string{}, kept: sets.New(reservedWords...)}
}

// address matches an IPv4 address, and a private one as host names spell it.
var address = regexp.MustCompile(`\b(\d{1,3}(\.\d{1,3}){3}|(10|100|172|192)(-\d{1,3}){3})\b`)

// joint makes one word of an address, whose numbers would otherwise be kept
// wherever they are also some pod's index. Like a dot, it sorts before digits.
const joint = '\x01'

var joinAddress = strings.NewReplacer(".", string(joint), "-", string(joint)).Replace

func (a *aliases) of(name string) string {
	joined := address.ReplaceAllStringFunc(name, joinAddress)
	if a.settled {
		return replaceRuns(joined, inWord, func(word string) string { return a.byWord[word] })
	}
	for _, word := range wordsOf(joined) {
		a.byWord[word] = ""
	}
	return name
}

// knows reports whether name is made of words that some name has.
func (a *aliases) knows(name string) bool {
	words := wordsOf(address.ReplaceAllStringFunc(name, joinAddress))
	return !slices.ContainsFunc(words, func(word string) bool { return a.byWord[word] == "" })
}

// settle numbers the words between each two that are kept.
func (a *aliases) settle() {
	var between []string
	low := ""
	for _, word := range slices.Sorted(maps.Keys(a.byWord)) {
		// Nothing but 10 sorts between 1 and 100.
		if !a.kept.Has(word) && (len(between) > 0 || strings.TrimRight(word, "0") != strings.TrimRight(low, "0")) {
			between = append(between, word)
			continue
		}
		a.number(between, low, word)
		a.byWord[word], low, between = word, word, nil
	}
	a.number(between, low, "~")
	a.settled = true
}

func (a *aliases) number(words []string, low, high string) {
	if len(words) == 0 {
		return
	}
	prefix := prefixBetween(low, high)
	for i, word := range words {
		a.byWord[word] = numbered(prefix, i, len(words))
	}
}

// numbered pads with zeros, so that the numbers sort as text.
func numbered(prefix string, i, count int) string {
	return fmt.Sprintf("%s%0*d", prefix, len(strconv.Itoa(count)), i+1)
}

// prefixBetween returns a short text such that it, followed by any digits,
// sorts between low and high. It ends in a letter, so no alias is an index.
func prefixBetween(low, high string) string {
	for length := range len(high) + len(low) + 1 {
		stem := (low + strings.Repeat("0", len(high)))[:length]
		for letter := 'a'; letter <= 'z'; letter++ {
			if prefix := stem + string(letter); low < prefix && prefix+":" < high && utf8.ValidString(prefix) {
				return prefix
			}
		}
	}
	return low + "x" // Out of order, which the check of the decisions will judge.
}

func inWord(r rune) bool {
	return r == joint || r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !inWord(r) })
}

// replaceRuns replaces each longest run of the runes that belong.
func replaceRuns(text string, belongs func(rune) bool, replace func(string) string) string {
	var out strings.Builder
	for {
		start := strings.IndexFunc(text, belongs)
		if start < 0 {
			return out.String() + text
		}
		length := strings.IndexFunc(text[start:], func(r rune) bool { return !belongs(r) })
		if length < 0 {
			length = len(text) - start
		}
		out.WriteString(text[:start])
		out.WriteString(replace(text[start : start+length]))
		text = text[start+length:]
	}
}
