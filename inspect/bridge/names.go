package bridge

import (
	"path"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// Terms returns the terms of a breakpoint that stand for a function of any
// release, named as Delve or the source would: Execute, ssn.JobReady,
// allocate.(*Action).Execute, or with its import path. If several functions
// have the name, they are the terms that all share.
func Terms(name string) []string {
	typed := partsOf(name)
	if receiver, ok := receivers[typed[0]]; ok && len(typed) > 1 {
		typed[0] = receiver
	}
	var named []*function
	for _, t := range tables() {
		for full, f := range t.Functions {
			// Only a closure whose number is known can be meant.
			if abbreviates(typed, partsOf(full)) && (t.Base == "" || !closure.MatchString(full)) {
				named = append(named, f)
			}
		}
	}
	// The session's function calls the plugins' of the same name.
	if own := lists.Filter(named, func(f *function) bool { return f.Answers == nil }); len(own) > 0 {
		named = own
	}
	if len(named) == 0 {
		return nil
	}
	return lists.Filter(strings.Fields(named[0].Terms), func(term string) bool {
		return !slices.ContainsFunc(named, func(f *function) bool { return !slices.Contains(strings.Fields(f.Terms), term) })
	})
}

// receivers are the variables by which Volcano's code knows its types.
var receivers = map[string]string{"ssn": "Session", "stmt": "Statement"}

var unbracket = strings.NewReplacer("(*", "", "(", "", ")", "")

func partsOf(name string) []string {
	return strings.Split(unbracket.Replace(path.Base(name)), ".")
}

// abbreviates reports whether typed is full without some of its qualifiers.
func abbreviates(typed, full []string) bool {
	if typed[len(typed)-1] != full[len(full)-1] {
		return false
	}
	for _, part := range typed {
		at := slices.Index(full, part)
		if at < 0 {
			return false
		}
		full = full[at+1:]
	}
	return true
}

// Names lists the functions by their own names, closures aside.
func Names() []string {
	var names []string
	for _, t := range tables() {
		for full := range t.Functions {
			if !closure.MatchString(full) {
				names = append(names, full[strings.LastIndexByte(full, '.')+1:])
			}
		}
	}
	return lists.SortedSet(names)
}
