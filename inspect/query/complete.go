package query

import (
	"context"
	"strings"
	"unicode"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// mostCompletions bounds what one key costs among many objects.
const mostCompletions = 100

// Complete returns the first few texts that typed may become by finishing its last name: that
// of a variable, a field, a key or an object. It never evaluates a loop.
func Complete(s *Scope, step int, typed string) []string {
	inPath := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(`_-./[]'"`, r)
	}
	path := typed[len(strings.TrimRightFunc(typed, inPath)):]
	finish := func(begun string, names []string, end string) (whole []string) {
		for _, name := range names {
			if rest, found := strings.CutPrefix(name, begun); found && len(whole) < mostCompletions {
				whole = append(whole, typed+rest+end)
			}
		}
		return whole
	}
	if quote := strings.LastIndexAny(path, `'"`); quote > 1 && path[quote-1] == '[' {
		return finish(path[quote+1:], namesIn(s, step, path[:quote-1]), path[quote:quote+1]+"]")
	}
	// A key may have dots of its own, so any dot may be the one before it.
	for dot := strings.LastIndexByte(path, '.'); dot > 0; dot = strings.LastIndexByte(path[:dot], '.') {
		if found := finish(path[dot+1:], namesIn(s, step, path[:dot]), ""); len(found) > 0 {
			return found
		}
	}
	kind, name, isReference := strings.Cut(path, "/")
	if !isReference {
		return finish(path, variableNames(), "")
	}
	return finish(name, s.namesBeginning(kind, name), "")
}

// namesBeginning lists the first few objects of a kind whose names begin so, with their namespace or without.
func (s *Scope) namesBeginning(kind, begun string) (names []string) {
	namespace, bare, qualified := strings.Cut(begun, "/")
	for _, k := range s.kindsCalled(kind) {
		for o := range s.session.Input.Cluster.Of(k).All() {
			switch {
			case len(names) == mostCompletions:
				return names
			case strings.HasPrefix(o.GetName(), begun):
				names = append(names, o.GetName())
			case qualified && o.GetNamespace() == namespace && strings.HasPrefix(o.GetName(), bare), strings.HasPrefix(o.GetNamespace(), begun):
				names = append(names, cluster.NameOf(o))
			}
		}
	}
	return names
}

// A listing is the fields or the keys of what a path leads to at a step.
type listing struct {
	step  int
	path  string
	names []string
}

func namesIn(s *Scope, step int, path string) []string {
	last := s.listed.Load()
	if last == nil || last.step != step || last.path != path {
		last = &listing{step, path, listNames(s, step, path)}
		s.listed.Store(last)
	}
	return last.names
}

func listNames(s *Scope, step int, path string) []string {
	e, err := Compile(path)
	if err != nil {
		return nil
	}
	f := s.frame(context.Background(), step)
	result, _ := e.run(f) // Without a value, its shape still has fields.
	switch v := result.(type) {
	case *mapVal:
		keys, _ := v.keys(f)
		return keys
	case *objectVal:
		return v.names()
	}
	return e.shape.names()
}

// names is that of the shape, less the fields of other steps' details and with those that only the value tells.
func (p part) names() (names []string) {
	for _, field := range typeInfoOf(p.shape.t).fields {
		if !field.alias && !p.shape.drops(field) {
			names = append(names, field.name)
		}
	}
	for _, field := range typeInfoOf(p.shape.t).promoted {
		if inner, err := p.own(field); err == nil && inner.v.IsValid() {
			for _, name := range inner.names() {
				names = lists.AppendNew(names, name)
			}
		}
	}
	return names
}
