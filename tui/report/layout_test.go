package report

import (
	"bytes"
	"strings"
	"testing"
)

func expect(t *testing.T, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, want := pairs[i], pairs[i+1]; got != want {
			t.Errorf("case %d: got %q, want %q", i/2, got, want)
		}
	}
}

func TestLayout(t *testing.T) {
	table := Table{Header: []string{"JOB", "GPUS", "CAUSE"}, Right: []int{1}}
	table.Add("训练", "16", "the queue has no share left to give")
	table.Add(Terminal{Color: true}.Bad("b"), "2", "")
	wrapped := table.Render(Terminal{Width: 36})
	table.Cut = true
	expect(t,
		wrapped, "JOB   GPUS  CAUSE\n训练    16  the queue has no share\n            left to give\n\x1b[31mb\x1b[0m        2\n",
		strings.Split(table.Render(Terminal{Width: 36}), "\n")[1], "训练    16  the queue has no share …",
		strings.Join(wrap("see namespace/a-long-name now\n  kept", 10), "|"), "see|namespace/a-long-name|now|  kept",
		strings.Join(wrap("run this:\n  kubectl get pods", 5), "|"), "run|this:|  kubectl get pods",
		Hang("1. ", "a b", 0), "1. a b")
}

func TestColourFollowsTheEnvironment(t *testing.T) {
	styled := func() string { return TerminalOf(&bytes.Buffer{}).Bold("a") }
	t.Setenv("NO_COLOR", "")
	t.Setenv("CLICOLOR_FORCE", "")
	expect(t, styled(), "a")
	t.Setenv("CLICOLOR_FORCE", "1")
	expect(t, styled(), "\x1b[1ma\x1b[0m")
	t.Setenv("NO_COLOR", "1")
	expect(t, styled(), "a")
}
