// Package bridge leads from a step to Volcano's source: the functions that take
// it, and the commands that stop a real Delve there.
package bridge

import (
	"embed"
	"fmt"
	"maps"
	"path"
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
	// Release is the tag for which the lines and the closures' numbers are right.
	Release string `json:"release"`
	// Base names a behaviour whose rows hold unless this one has its own, or null.
	// Their lines do not carry over.
	Base cluster.Behavior `json:"base"`
	// Sites is keyed by "ACTION KIND POINT VARIANT", of which a step has those that apply.
	Sites     map[string]*site     `json:"sites"`
	Functions map[string]*function `json:"functions"`
}

// A site is where a kind of step is taken.
type site struct {
	// In is the site whose stack this one continues with Calls, outermost first.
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

// symbol returns the name that a binary has for the function.
func (f *function) symbol(name string) string {
	return path.Dir(path.Join(module, Root, f.File)) + name[strings.IndexByte(name, '.'):]
}

var tables = sync.OnceValue(func() map[cluster.Behavior]*table {
	all := map[cluster.Behavior]*table{}
	entries, _ := files.ReadDir("releases")
	for _, entry := range entries {
		behavior := cluster.Behavior(strings.TrimSuffix(entry.Name(), ".yaml"))
		all[behavior] = load(behavior, files.ReadFile)
	}
	return all
})

// load panics, as the files are part of the program and a test reads them all.
func load(behavior cluster.Behavior, read func(name string) ([]byte, error)) *table {
	t := new(table)
	content, err := read("releases/" + string(behavior) + ".yaml")
	if err == nil {
		err = yaml.UnmarshalStrict(content, t)
	}
	if err != nil {
		panic(fmt.Sprintf("the table of %s: %v", behavior, err))
	}
	if t.Base != "" {
		base := load(t.Base, read)
		for _, f := range base.Functions {
			f.Line = 0
		}
		t.Sites, t.Functions = override(base.Sites, t.Sites), override(base.Functions, t.Functions)
	}
	return t
}

func override[Row any](base, own map[string]*Row) map[string]*Row {
	maps.Copy(base, own)
	maps.DeleteFunc(base, func(_ string, row *Row) bool { return row == nil })
	return base
}
