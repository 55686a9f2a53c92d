// Package layers_test holds the tree to its architecture.
package layers_test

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

// layers go from the bottom up. A folder, with all below it that is not listed
// itself, may depend on its own layer and those before it. The rest of
// internal/ is plumbing: importing it counts as importing all that it does.
var layers = [][]string{
	{"internal/text"},
	{"cluster"},
	{"trace"},
	{"scheduler"},
	{"inspect"},
	{"tui", "internal/daemon"},
	{"internal/cli"},
	{"cmd"},
	{"fixtures/controlplane", "fixtures/scale", "internal/tools"},
}

// forbidden holds the imports that are ruled out although they point down or
// out of the module: by folder, the prefixes that it must not import.
var forbidden = map[string][]string{
	// A session is a pure function of its input.
	"scheduler": {"os", "net", "syscall", "crypto/rand", "k8s.io/client-go"},
	"cluster":   {"net", "k8s.io/client-go"},
	"trace":     {"net", "k8s.io/client-go"},
	"inspect":   {"k8s.io/client-go", "charm.land", "github.com/spf13/cobra"},
	// The screens reach a cluster only through a source.
	"tui":             {"k8s.io/client-go", module + "internal/kube", module + "internal/daemon"},
	"internal/daemon": {"charm.land", module + "tui"},
	// Depending on either would break go install.
	"": {"k8s.io/kubernetes", "volcano.sh/volcano"},
}

// sandbox runs scoring scripts in a process that can be stopped. Its cut-offs
// are recorded as input, which keeps the session repeatable.
const sandbox = "scheduler/internal/sandbox"

func within(name, folder string) bool {
	return folder == "" || name == folder || strings.HasPrefix(name, folder+"/")
}

// layerOf returns the layer of the nearest listed folder, or -1.
func layerOf(pkg string) int {
	for ; pkg != "."; pkg = path.Dir(pkg) {
		if at := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, pkg) }); at >= 0 {
			return at
		}
	}
	return -1
}

// importsByFile reads every platform's files, tests aside.
func importsByFile(t *testing.T) map[string][]string {
	root, imports := os.DirFS("../.."), map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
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
	ours := map[string][]string{}
	for file, imports := range importsByFile(t) {
		for _, imported := range imports {
			if pkg, found := strings.CutPrefix(imported, module); found && !slices.Contains(ours[path.Dir(file)], pkg) {
				ours[path.Dir(file)] = append(ours[path.Dir(file)], pkg)
			}
		}
	}
	var follow func(chain []string)
	follow = func(chain []string) {
		for _, imported := range ours[chain[len(chain)-1]] {
			longer := append(slices.Clip(chain), imported)
			if layer := layerOf(imported); layer < 0 {
				follow(longer)
			} else if layer > layerOf(chain[0]) {
				t.Errorf("this points upwards: %s", strings.Join(longer, " → "))
			}
		}
	}
	for pkg := range ours {
		if layerOf(pkg) >= 0 {
			follow([]string{pkg})
		}
	}
}

func TestForbiddenImports(t *testing.T) {
	for file, imports := range importsByFile(t) {
		for folder, prefixes := range forbidden {
			if folder == "scheduler" && within(file, sandbox) {
				continue
			}
			for _, imported := range imports {
				if within(file, folder) && slices.ContainsFunc(prefixes, func(prefix string) bool { return within(imported, prefix) }) {
					t.Errorf("%s must not import %s", file, imported)
				}
			}
		}
	}
}

func TestGoInstallIsNotBlocked(t *testing.T) {
	content, err := os.ReadFile("../../go.mod")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, "replace") || strings.HasPrefix(line, "exclude") {
			t.Errorf("go install refuses a module with: %s", line)
		}
	}
}
