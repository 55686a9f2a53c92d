package bridge

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// declared holds the functions of Volcano's files at one revision, with the identifiers in each.
type declared map[string]struct{ signature, body map[string]bool }

func (d declared) read(t *testing.T, repository, revision, file string) {
	content, err := exec.CommandContext(t.Context(), "git", "-C", repository, "show", revision+":"+Root+"/"+file).Output()
	if err != nil {
		t.Fatalf("%s has no %s: %v", revision, file, err)
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), file, content, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range parsed.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok {
			name := f.Name.Name
			if f.Recv != nil {
				name = "(" + types.ExprString(f.Recv.List[0].Type) + ")." + name
			}
			d[file+" "+parsed.Name.Name+"."+name] = struct{ signature, body map[string]bool }{
				identifiers(&ast.FuncDecl{Recv: f.Recv, Name: f.Name, Type: f.Type}), identifiers(f.Body),
			}
		}
	}
}

func identifiers(node ast.Node) map[string]bool {
	all := map[string]bool{}
	for n := range ast.Preorder(node) {
		if identifier, ok := n.(*ast.Ident); ok {
			all[identifier.Name] = true
		}
	}
	return all
}

func TestEachTableFitsItsReleasesSource(t *testing.T) {
	repository := os.Getenv("VOLCANO_GIT")
	if repository == "" {
		t.Skip("VOLCANO_GIT names no clone of Volcano")
	}
	for behavior, table := range tables() {
		t.Run(string(behavior), func(t *testing.T) { checkTable(t, repository, table) })
	}
}

func checkTable(t *testing.T, repository string, table *table) {
	source, variable := declared{}, regexp.MustCompile(`^\w+`)
	var files []string
	for _, f := range table.Functions {
		files = lists.AppendNew(files, f.File)
	}
	for _, file := range files {
		source.read(t, repository, table.Release, file)
	}
	key := func(name string) string { return table.Functions[name].File + " " + closure.ReplaceAllString(name, "") }
	for name, f := range table.Functions {
		argument := variable.FindString(f.Task + f.Job + f.Queue + f.Operations)
		if d, found := source[key(name)]; !found || argument != "" && !closure.MatchString(name) && !d.signature[argument] {
			t.Errorf("%s is in %s: %t, or it has no argument %q", name, f.File, found, argument)
		}
	}
	for at, s := range table.Sites {
		stack := table.stack(s)
		for i, callee := range stack[:len(stack)-1] {
			if !closure.MatchString(callee) && !source[key(stack[i+1])].body[callee[strings.LastIndexByte(callee, '.')+1:]] {
				t.Errorf("%s: %s does not call %s", at, stack[i+1], callee)
			}
		}
	}
}
