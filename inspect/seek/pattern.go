package seek

import (
	"slices"
	"strings"
)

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

// A filter is all that the terms say of one key.
type filter struct {
	is  pattern
	not []pattern
}

func (f *filter) set() bool { return f.is != "" || len(f.not) > 0 }

// accepts asks for a subject even where it is only told which not, so that job!=x means another job.
func (f *filter) accepts(name string) bool {
	return !f.set() || name != "" && (f.is == "" || f.is.matches(name)) && !f.excludes(name)
}

func (f *filter) excludes(name string) bool {
	return slices.ContainsFunc(f.not, func(p pattern) bool { return p.matches(name) })
}
