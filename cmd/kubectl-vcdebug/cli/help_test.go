package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commandsUnder returns cmd and the commands below it, in the order of help.
func commandsUnder(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		if !sub.Hidden && sub.Name() != "completion" { // That one is Cobra's.
			all = append(all, commandsUnder(sub)...)
		}
	}
	return all
}

var (
	// An invocation ends where the shell takes over.
	invocation = regexp.MustCompile(`(?m)^[^#\n]*?kubectl[ -]vcdebug((?: +(?:'[^']*'|"[^"]*"|[^\s'"|<>;&)#]+))*)`)
	shellWord  = regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
)

// parseInvocation returns the command that the arguments would run.
func parseInvocation(arguments string) (*cobra.Command, error) {
	words := shellWord.FindAllString(arguments, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, `'"`)
	}
	cmd, rest, err := newRootCommand().Find(words)
	if err != nil {
		return nil, err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return nil, err
	}
	if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		return nil, fmt.Errorf("no command %q", cmd.Flags().Arg(0))
	}
	for _, err := range []error{cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()} {
		if err != nil {
			return nil, err
		}
	}
	return cmd, nil
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, cmd := range commandsUnder(newRootCommand()) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			shown := false
			for _, match := range invocation.FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", ""), -1) {
				run, err := parseInvocation(match[1])
				if err != nil {
					t.Errorf("%s: %v", match[0], err)
					continue
				}
				shown = shown || strings.HasPrefix(run.CommandPath(), cmd.CommandPath())
			}
			if !shown {
				t.Error("no example runs this command")
			}
		})
	}
}

// TestReferenceIsCurrent keeps the end of docs/commands.md equal to the help.
func TestReferenceIsCurrent(t *testing.T) {
	const page = "../../../docs/commands.md"
	const marker = "<!-- From here on, written from the help by: go test ./cmd/kubectl-vcdebug/cli -run Reference -update -->\n"
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	introduction, got, found := strings.Cut(string(content), marker)
	if !found {
		t.Fatalf("%s lacks the line %s", page, marker)
	}
	want := reference(newRootCommand())
	if *update {
		if err := os.WriteFile(page, []byte(introduction+marker+want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s is stale; run this test with -update (-help +page):\n%s", page, diff)
	}
}

func reference(root *cobra.Command) string {
	var page strings.Builder
	blank := new(cobra.Command)
	addSourceFlags(blank)
	shared := blank.Flags()
	page.WriteString("\n## Source flags\n" + flagTable(shared, nil))

	var index, sections strings.Builder
	for _, cmd := range commandsUnder(root) {
		if cmd.HasSubCommands() {
			continue
		}
		name := strings.TrimPrefix(cmd.CommandPath(), root.CommandPath()+" ")
		fmt.Fprintf(&index, "| [`%s`](#%s) | %s |\n", name, strings.ReplaceAll(name, " ", "-"), cmd.Short)
		description := cmd.Long
		if description == "" {
			description = cmd.Short + "."
		}
		fmt.Fprintf(&sections, "\n### %s\n\n```text\n%s\n\n%s\n```\n", name, cmd.UseLine(), description)
		if cmd.Flags().Lookup("scheduler-url") != nil {
			sections.WriteString("\nIt takes the [source flags](#source-flags).\n")
		}
		examples := strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")
		fmt.Fprintf(&sections, "%s\n```sh%s\n```\n", flagTable(cmd.Flags(), shared), examples)
	}
	fmt.Fprintf(&page, "\n## Commands\n\n| Command | Purpose |\n|---|---|\n%s%s", &index, &sections)
	return page.String()
}

// flagTable leaves out the flags that are as in shared.
func flagTable(flags, shared *pflag.FlagSet) string {
	var rows strings.Builder
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || shared != nil && shared.Lookup(flag.Name) != nil && shared.Lookup(flag.Name).Usage == flag.Usage {
			return
		}
		placeholder, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(placeholder))
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		switch flag.DefValue {
		case "", "0", "0s", "false", "[]":
		default:
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(&rows, "| `%s` | %s |\n", name, strings.ReplaceAll(usage, "|", `\|`))
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + rows.String()
}
