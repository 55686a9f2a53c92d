package report_test

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/tui/report"
)

var update = flag.Bool("update", false, "rewrite the expected answers")

// A scenario is a file of testdata: a cluster, questions and their answers.
//
// The cluster is cluster.yaml, or the files that "fixtures" lists. Optional
// sections hold scheduler.conf, and changes to the setup and the origin. Every
// other section is named for a question, such as "job -v lab/train".
type scenario struct {
	path string
	*txtar.Archive
}

func scenarios(t *testing.T) []scenario {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	var all []scenario
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, scenario{path, archive})
	}
	return all
}

func (s scenario) section(name string) []byte {
	for _, file := range s.Files {
		if file.Name == name {
			return file.Data
		}
	}
	return nil
}

func (s scenario) inspector(t *testing.T) *inspect.Inspector {
	var files fs.FS = fstest.MapFS{"cluster.yaml": {Data: s.section("cluster.yaml")}}
	paths := []string{"cluster.yaml"}
	if listed := s.section("fixtures"); listed != nil {
		files, paths = os.DirFS("../../fixtures"), strings.Fields(string(listed))
	}
	in, origin, err := cluster.ReadFS(files, paths...)
	if err != nil {
		t.Fatal(err)
	}
	if in.Now = demo.Now; !origin.HandWritten {
		in.Now = dumpTime(in.Cluster)
	}
	if config := s.section("scheduler.conf"); config != nil {
		in.Setup.Config = string(config)
	}
	if err := yaml.UnmarshalStrict(s.section("setup.yaml"), &in.Setup); err != nil {
		t.Fatal(err)
	}
	if err := yaml.UnmarshalStrict(s.section("origin.yaml"), &origin); err != nil {
		t.Fatal(err)
	}
	inspector, err := inspect.Run(simulation.Reconcile(in), origin)
	if err != nil {
		t.Fatal(err)
	}
	return inspector
}

// dumpTime returns a time an hour after the last PodGroup was made.
func dumpTime(c *cluster.Cluster) (last time.Time) {
	for group := range c.PodGroups().All() {
		if group.CreationTimestamp.After(last) {
			last = group.CreationTimestamp.Time
		}
	}
	return last.Add(time.Hour)
}

// ask returns the text of an answer, and false if question is not one.
func ask(t *testing.T, in *inspect.Inspector, question string, term report.Terminal) (string, bool) {
	words := strings.Fields(question)
	name, o := words[len(words)-1], report.Options{Verbose: slices.Contains(words, "-v")}
	var out strings.Builder
	switch words[0] {
	case "job":
		answer, err := in.ExplainJob("", name)
		if err != nil {
			t.Fatal(err)
		}
		report.Job(&out, term, answer, o)
	case "pod":
		answer, err := in.ExplainPod("", name)
		if err != nil {
			t.Fatal(err)
		}
		report.Pod(&out, term, answer, o)
	case "node":
		answer, err := in.ExplainNode(name)
		if err != nil {
			t.Fatal(err)
		}
		report.Node(&out, term, answer, o)
	case "pending":
		report.Pending(&out, term, report.NewList(in.Source(), in.Diagnose(in.Waiting()...)), o)
	default:
		return "", false
	}
	return out.String(), true
}

func TestScenarios(t *testing.T) {
	for _, s := range scenarios(t) {
		t.Run(strings.TrimSuffix(filepath.Base(s.path), ".txtar"), func(t *testing.T) {
			in := s.inspector(t)
			for i, file := range s.Files {
				got, isQuestion := ask(t, in, file.Name, report.Terminal{})
				if !isQuestion {
					continue
				}
				checkLayout(t, got)
				if *update {
					s.Files[i].Data = []byte(got)
				} else if diff := cmp.Diff(string(file.Data), got); diff != "" {
					t.Errorf("%s (-want +got; -update accepts it):\n%s", file.Name, diff)
				}
			}
			if *update {
				if err := os.WriteFile(s.path, txtar.Format(s.Archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func checkLayout(t *testing.T, answer string) {
	for line := range strings.Lines(answer) {
		line = strings.TrimSuffix(line, "\n")
		if ansi.StringWidth(line) > 80 || text.Safe(line) != line || strings.HasSuffix(line, " ") {
			t.Errorf("line is wider than 80 columns, unsafe or ends in a space: %q", line)
		}
	}
}

func TestEveryCodeHasAScenario(t *testing.T) {
	var answers bytes.Buffer
	for _, s := range scenarios(t) {
		for _, file := range s.Files {
			if strings.HasPrefix(file.Name, "job ") {
				answers.Write(file.Data)
			}
		}
	}
	for _, code := range inspect.Codes() {
		if !regexp.MustCompile(`(?m)^  [✗?] \w+ +(next, )?` + string(code) + `\b`).Match(answers.Bytes()) {
			t.Errorf("no scenario shows %s", code)
		}
	}
}

func TestTheExampleInTheDocsIsARealAnswer(t *testing.T) {
	docs, err := os.ReadFile("../../docs/causes.md")
	if err != nil {
		t.Fatal(err)
	}
	archive, err := txtar.ParseFile("testdata/unplaceable-job-holds-gpus.txtar")
	if err != nil {
		t.Fatal(err)
	}
	if answer := (scenario{Archive: archive}).section("job vision/quick-eval"); len(answer) == 0 || !bytes.Contains(docs, answer) {
		t.Errorf("docs/causes.md should show:\n%s", answer)
	}
}

func TestColourChangesNothingElse(t *testing.T) {
	for _, s := range scenarios(t) {
		in := s.inspector(t)
		for _, file := range s.Files {
			got, isQuestion := ask(t, in, file.Name, report.Terminal{Width: 80, Color: true})
			if plain := ansi.Strip(got); isQuestion && (plain == got || plain != string(file.Data)) {
				t.Errorf("%s, %s: in colour it is\n%s", s.path, file.Name, got)
			}
		}
	}
}
