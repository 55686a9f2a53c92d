// Package vcdebug_test holds the tree to its architecture and its promises.
package vcdebug_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/vcdebug/vcdebug/"

// layers are the top folders, from the bottom up. A package imports only from
// its own layer and those before it.
var layers = []string{"internal", "cluster", "trace", "scheduler", "inspect", "tui", "fixtures", "cmd", "deploy"}

// A limit keeps imports to the packages that may have them.
type limit struct {
	imports []string
	only    []string
}

var limits = []limit{
	{imports: []string{"k8s.io/client-go", "k8s.io/cli-runtime"}, only: []string{
		"cluster/live", "cluster/load", "trace/remote", "scheduler/daemon", "inspect/source", "fixtures", "cmd"}},
	{imports: []string{"net/http"}, only: []string{
		"cluster/live", "cluster/load", "trace/remote", "scheduler/daemon", "inspect/source", "fixtures", "cmd"}},
	{imports: []string{"charm.land", "github.com/charmbracelet/colorprofile"}, only: []string{"tui", "fixtures", "cmd"}},
	{imports: []string{"github.com/spf13/cobra"}, only: []string{"cmd"}},
	// The screens get a history, and never open a source.
	{imports: []string{module + "inspect/source", module + "cluster/live"}, only: []string{"inspect/source", "scheduler/daemon", "cmd"}},
	// The daemon writes to a cluster, so kubectl vcdebug must not link it.
	{imports: []string{module + "scheduler/daemon"}, only: []string{"scheduler/daemon", "cmd/vcdebug-scheduler"}},
	// A scheduling rule is asked of the scheduler, never run beside it.
	{imports: []string{module + "scheduler/session", module + "scheduler/actions", module + "scheduler/plugins",
		module + "scheduler/index"}, only: []string{"scheduler"}},
	// The scheduler does not link CEL.
	{imports: []string{"cel.dev"}, only: []string{"inspect/query"}},
	{imports: []string{module + "inspect/query", module + "inspect/seek"}, only: []string{
		"inspect/query", "inspect/seek", "tui", "fixtures", "cmd/kubectl-vcdebug"}},
	// Depending on either would break go install.
	{imports: []string{"k8s.io/kubernetes", "volcano.sh/volcano"}},
}

// within reports whether name is one of the folders, or below one.
func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(f string) bool { return name == f || strings.HasPrefix(name, f+"/") })
}

func layerOf(pkg string) int {
	top, _, _ := strings.Cut(pkg, "/")
	return slices.Index(layers, top)
}

// importsByFile reads every platform's files, tests aside.
func importsByFile(t *testing.T) map[string][]string {
	root, imports := os.DirFS("."), map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		imports[name] = nil
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
			imports[name] = append(imports[name], imported)
		}
		return nil
	})
	if err != nil || len(imports) == 0 {
		t.Fatalf("read %d files: %v", len(imports), err)
	}
	return imports
}

func TestImportsPointOneWay(t *testing.T) {
	for file, imports := range importsByFile(t) {
		from := path.Dir(file)
		if layerOf(from) < 0 {
			t.Errorf("%s is in no layer", file)
		}
		for _, imported := range imports {
			to, ours := strings.CutPrefix(imported, module)
			switch {
			case !ours:
			case within(from, "internal"):
				t.Errorf("%s imports %s, but internal/ imports nothing of ours", file, to)
			case layerOf(to) > layerOf(from):
				t.Errorf("%s imports %s, which is above it", file, to)
			}
		}
	}
}

func TestImportsStayWhereTheyBelong(t *testing.T) {
	for file, imports := range importsByFile(t) {
		for _, imported := range imports {
			for _, l := range limits {
				if within(imported, l.imports...) && !within(file, l.only...) {
					t.Errorf("%s imports %s, which is only for %q", file, imported, l.only)
				}
			}
		}
	}
}

// The sandbox runs scoring scripts in a process that can be stopped. Its
// cut-offs are recorded as input, which keeps the session repeatable.
func TestASessionIsAPureFunction(t *testing.T) {
	for file, imports := range importsByFile(t) {
		if !within(file, "scheduler") || within(file, "scheduler/daemon", "scheduler/sandbox") {
			continue
		}
		for _, imported := range imports {
			if within(imported, "os", "net", "syscall", "crypto/rand", "math/rand") {
				t.Errorf("%s imports %s", file, imported)
			}
		}
	}
}

func TestGoInstallIsNotBlocked(t *testing.T) {
	content, err := os.ReadFile("go.mod")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, "replace") || strings.HasPrefix(line, "exclude") {
			t.Errorf("go install refuses a module with: %s", line)
		}
	}
}
