package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect/source"
)

func TestReopeningNamesTheSourceAndNoCredential(t *testing.T) {
	t.Chdir("/")
	for _, c := range []struct {
		args, want         string
		recorded, fleeting bool
	}{
		{"--trace run", "--trace /run", true, false},
		{"--trace run --seed 2", "", false, false},
		{"-f a.yaml --seed 0 -n lab", "-f /a.yaml -n lab --seed 0", false, false},
		{"-f a.yaml -f -", "", false, false},
		{"--scheduler-url https://me:s3cr3t@host/a?key=s3cr3t --token s3cr3t", "--scheduler-url https://host/a --token YOUR-TOKEN", true, true},
		{"--context prod --scheduler gpu", "--context prod --scheduler gpu", true, true},
		{"--context prod", "", false, false},
	} {
		cmd := new(cobra.Command)
		flags := addSourceFlags(cmd)
		if err := cmd.ParseFlags(strings.Fields(c.args)); err != nil {
			t.Fatal(err)
		}
		got := flags.reopening(&source.Source{Recorded: c.recorded})
		if strings.Join(got.Source, " ") != c.want || (got.Fleeting != "") != c.fleeting {
			t.Errorf("%s: got %q, want %q", c.args, got, c.want)
		}
	}
}
