package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

func TestTraceShowComputesAnAbridgedTableAgain(t *testing.T) {
	s, err := scheduler.Prepare(scale.Build(scale.Varied, 12))
	if err != nil {
		t.Fatal(err)
	}
	// show returns the tree of the last pod that a session binds.
	show := func(rowLimit int, by string) string {
		dir, result := t.TempDir(), s.Run(scheduler.Options{RowLimit: rowLimit})
		w, err := trace.NewWriter(dir, trace.WriterOptions{})
		if err == nil {
			err = errors.Join(w.Append(result.Session), w.Close())
		}
		pod, out, root := result.Binds[len(result.Binds)-1].Pod, new(strings.Builder), newRootCommand()
		root.SetOut(out)
		root.SetArgs([]string{"trace", "show", "--trace", dir, "-v", "--rows", "0", by, map[string]string{"--pod": pod.Name, "--job": pod.Group()}[by]})
		if err := errors.Join(err, root.Execute()); err != nil {
			t.Fatal(err)
		}
		_, tree, _ := strings.Cut(out.String(), "\naction ")
		return tree
	}
	if whole, again := show(-1, "--pod"), show(1, "--pod"); whole != again || !strings.Contains(whole, "TOTAL") {
		t.Errorf("recorded whole:\n%s\ncomputed again:\n%s", whole, again)
	}
	if cut := show(1, "--job"); !strings.Contains(cut, "computes the whole table again") {
		t.Errorf("nothing says that the tables are abridged:\n%s", cut)
	}
}
