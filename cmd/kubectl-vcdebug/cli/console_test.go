package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// elision, on a line of its own, stands for any lines of output.
const elision = "...\n"

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	// A command runs from "$ " to the end of the first line without a backslash.
	consoleCommand = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
)

// TestConsoleBlocks runs the commands in the pages' console blocks, in a folder
// that has the demo's files, and compares what they print.
func TestConsoleBlocks(t *testing.T) {
	for _, page := range []string{"README.md", "docs/tutorial.md", "docs/fixes.md", "docs/what-if.md"} {
		t.Run(page, func(t *testing.T) {
			path, dir := filepath.Join("../../..", page), t.TempDir()
			written, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			runInConsole(t, dir, "kubectl vcdebug demo --save demo")
			if !consoleBlock.Match(written) {
				t.Fatal("the page has no console block")
			}
			current := consoleBlock.ReplaceAllStringFunc(string(written), func(block string) string {
				return "```console\n" + rerunBlock(t, dir, consoleBlock.FindStringSubmatch(block)[1]) + "```"
			})
			if *update {
				if err := os.WriteFile(path, []byte(current), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// rerunBlock returns a block with each output that no longer matches replaced.
func rerunBlock(t *testing.T, dir, block string) string {
	outputs, commands := consoleCommand.Split(block, -1), consoleCommand.FindAllStringSubmatch(block, -1)
	var current strings.Builder
	current.WriteString(outputs[0])
	for i, command := range commands {
		want, got := outputs[i+1], runInConsole(t, dir, command[1])
		switch {
		case matchesOutput(want, got):
			got = want
		case !*update:
			t.Errorf("$ %s\nprints\n%s\nand the page has\n%s\n-update rewrites it", command[1], got, want)
		case strings.Contains("\n"+want, "\n"+elision):
			t.Logf("the output of %q is now whole; shorten it again", command[1])
		}
		current.WriteString(command[0] + got)
	}
	return current.String()
}

func matchesOutput(want, got string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(want) {
		if strings.TrimLeft(line, " ") == elision {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(line))
		}
	}
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(got)
}

// runInConsole gives the shell a kubectl that has only this plugin.
func runInConsole(t *testing.T, dir, command string) string {
	if !strings.HasPrefix(command, "kubectl vcdebug ") {
		t.Fatalf("%q is not a command of vcdebug; put it in an sh block", command)
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", `kubectl() { shift; kubectl-vcdebug "$@"; }; `+command)
	shell.Dir, shell.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "COLUMNS=80", "TZ=UTC"}
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("$ %s\n%s%v", command, output, err)
	}
	return string(output)
}

func TestElisionMatchesWholeLinesOnly(t *testing.T) {
	for want, matches := range map[string]bool{"a\nb\nc\n": true, "a\n...\n": true, "  ...\nc\n": true, "a\nb\n": false, "...\nb\n": false, "a...\n": false} {
		if matchesOutput(want, "a\nb\nc\n") != matches {
			t.Errorf("%q: want %v", want, matches)
		}
	}
}
