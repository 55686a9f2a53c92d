package sandbox

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// Path leads from the global pod to a value. Each step is a NUL and a quoted key.
type Path string

const root Path = ""

func (p Path) child(key string) Path { return p + "\x00" + Path(strconv.Quote(key)) }

func (p Path) split() (parent Path, key string) {
	at := strings.LastIndexByte(string(p), 0)
	key, _ = strconv.Unquote(string(p[at+1:])) // child quoted it.
	return p[:at], key
}

// Read is one look that a script took at the pod.
type Read struct {
	Path Path
	// Keys is set if it listed an object's keys.
	Keys bool
}

// Reads is sorted, so that equal sets are equal lists.
type Reads []Read

func sortedReads(set map[Read]bool) Reads {
	return slices.SortedFunc(maps.Keys(set), func(a, b Read) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), lists.OneIf(a.Keys)-lists.OneIf(b.Keys))
	})
}

// Pod answers reads without running a script.
type Pod struct {
	JSON    []byte
	members map[Path]fields
}

// NewPod returns the pod that a script sees as pod.raw.
func NewPod(raw []byte) *Pod {
	return &Pod{raw, map[Path]fields{root: {"raw": raw, "obi": null}}}
}

// Answers returns what the reads would find. A run for another pod with the
// same answers would have gone the same way.
func (p *Pod) Answers(reads Reads) string {
	var answers []byte
	for _, read := range reads {
		if read.Keys {
			for _, key := range slices.Sorted(maps.Keys(p.membersOf(read.Path))) {
				answers = strconv.AppendQuote(answers, key)
			}
		} else {
			answers = appendSurface(answers, p.value(read.Path))
		}
		answers = append(answers, 0)
	}
	return string(answers)
}

func (p *Pod) value(path Path) json.RawMessage {
	parent, key := path.split()
	return p.membersOf(parent)[key]
}

// membersOf keys an array's items by their index.
func (p *Pod) membersOf(path Path) fields {
	members, decoded := p.members[path]
	if decoded {
		return members
	}
	switch raw := p.value(path); {
	case len(raw) == 0:
	case raw[0] == '{':
		members = decode[fields](raw)
	case raw[0] == '[':
		members = fields{}
		for i, item := range decode[[]json.RawMessage](raw) {
			members[strconv.Itoa(i)] = item
		}
	}
	p.members[path] = members
	return members
}

// appendSurface appends what holding a value reveals: an object only that it
// is one, since reading its members is noted apart.
func appendSurface(surface []byte, raw json.RawMessage) []byte {
	switch {
	case len(raw) == 0:
		return surface
	case raw[0] == '{':
		return append(surface, '{')
	case raw[0] == '[':
		surface = append(surface, '[')
		for _, item := range decode[[]json.RawMessage](raw) {
			surface = append(appendSurface(surface, item), ',')
		}
		return append(surface, ']')
	}
	return append(surface, raw...)
}
