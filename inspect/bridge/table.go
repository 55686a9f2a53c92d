// Package bridge leads from a step to Volcano's source: the functions that take
// it, and the commands that stop a real Delve there.
package bridge

import (
	"embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
)

//go:embed releases/*.yaml
var files embed.FS

const (
	module = "volcano.sh/volcano"
	// Root is the folder of Volcano's repository in which the table's files lie.
	Root = "pkg/scheduler"
)

// A table is one behaviour's file in releases.
type table struct {
	// Release is the tag or commit that the rows were taken from.
	Release string `json:"release"`
	// Base names a behaviour whose rows hold unless this one has its own, or null.
	// A table with a base gives no lines, and its closures' numbers only tell rows apart.
	Base cluster.Behavior `json:"base"`
	// Sites is keyed by "ACTION KIND POINT VARIANT", of which a step has those that apply.
	Sites     map[string]*site     `json:"sites"`
	Functions map[string]*function `json:"functions"`
}

// A site is where a kind of step is taken.
type site struct {
	// In is the site whose stack this one continues with Calls, outermost first.
	// The work of a function that the release lacks is done in its caller.
	In    string   `json:"in"`
	Calls []string `json:"calls"`
	// Break is the function to stop in, if the innermost is not called for just this step.
	Break string `json:"break"`
}

type function struct {
	File string `json:"file"`
	// Line is where it begins.
	Line int `json:"line"`
	// Terms make a breakpoint stop where one on the function would.
	Terms string `json:"terms"`
	// Answers lists the extension points of a plugin's function, or "open".
	Answers []string `json:"answers"`
	// Worker is set if it runs on a goroutine of its own.
	Worker bool `json:"worker"`

	// The rest are expressions of its arguments: a *TaskInfo, the names of
	// a job and a queue, and a statement's operations.
	Task       string `json:"task"`
	Job        string `json:"job"`
	Queue      string `json:"queue"`
	Operations string `json:"operations"`
}

// stack returns the functions that a site is in, innermost first.
func (t *table) stack(s *site) (names []string) {
	for ; s != nil; s = t.Sites[s.In] {
		for _, name := range slices.Backward(s.Calls) {
			if t.Functions[name] != nil {
				names = append(names, name)
			}
		}
	}
	return names
}

// symbol returns the name that a binary has for the function.
func (f *function) symbol(name string) string {
	return path.Dir(path.Join(module, Root, f.File)) + name[strings.IndexByte(name, '.'):]
}

var tables = sync.OnceValue(func() map[cluster.Behavior]*table {
	all := map[cluster.Behavior]*table{}
	entries, _ := files.ReadDir("releases")
	for _, entry := range entries {
		load(all, cluster.Behavior(strings.TrimSuffix(entry.Name(), ".yaml")), files.ReadFile)
	}
	return all
})

// load adds a table to all, once. It panics, as the files are part of the program and a test reads them all.
func load(all map[cluster.Behavior]*table, behavior cluster.Behavior, read func(name string) ([]byte, error)) *table {
	if t := all[behavior]; t != nil {
		return t
	}
	t := new(table)
	content, err := read("releases/" + string(behavior) + ".yaml")
	if err == nil {
		err = yaml.UnmarshalStrict(content, t)
	}
	if err != nil {
		panic(fmt.Sprintf("the table of %s: %v", behavior, err))
	}
	if t.Base != "" {
		base := load(all, t.Base, read)
		t.Sites, t.Functions = override(base.Sites, t.Sites), override(base.Functions, t.Functions)
	}
	all[behavior] = t
	return t
}

func override[Row any](base, own map[string]*Row) map[string]*Row {
	rows := maps.Clone(base)
	maps.Copy(rows, own)
	maps.DeleteFunc(rows, func(_ string, row *Row) bool { return row == nil })
	return rows
}
