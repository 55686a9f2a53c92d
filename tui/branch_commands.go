package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// branchCommand takes what the command whatif does. Each of the other names is one of its verbs.
func (m *model) branchCommand(name, args string) {
	words, err := splitWords(args)
	switch {
	case err != nil:
		m.warn("%s", sentence(err))
	case m.twin:
		m.warn("This run is only for comparing. Go back with esc, and branch from the branch or from its original.")
	case len(words) == 0 && name == "config":
		m.editConfig()
	case len(words) == 0 && name == "whatif":
		m.warn("Say what to change, as in :whatif queue/lab weight=3, :whatif apply job.yaml or :whatif drain gpu-1.")
	case len(words) == 0 && name == "behavior":
		m.warn("Give %s.", text.Either(profile.Names()))
	default:
		if name != "whatif" {
			words = slices.Insert(words, 0, name)
		}
		m.branchOff(func(s *rerun.Scenario) error { return s.Parse(words) })
	}
}

var (
	// A word goes on past the spaces after a comma, as in actions=enqueue, allocate.
	wordPattern   = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|,\s+|[^\s'"])+`)
	quotedPattern = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// splitWords splits a line as a shell would, but expands nothing.
func splitWords(line string) ([]string, error) {
	if strings.TrimSpace(wordPattern.ReplaceAllString(line, "")) != "" {
		return nil, errors.New("a quote is not closed")
	}
	return lists.Map(wordPattern.FindAllString(line, -1), func(word string) string { return quotedPattern.ReplaceAllString(word, "$1$2") }), nil
}

// completeChange completes the last word of a command that branches.
func (m *model) completeChange(line string) string {
	words := strings.Split(line, " ")
	word, before := words[len(words)-1], words[len(words)-2]
	switch kind, name, isObject := strings.Cut(word, "/"); {
	case before == "behavior":
		return completion(word, profile.Names()...)
	case before == "cordon", before == "uncordon", before == "drain", before == "add-nodes":
		return m.completeName("node", word)
	case isObject:
		return m.completeName(kind, name)
	case words[0] == "whatif" && len(words) == 2:
		return completion(word, append(lists.Map(rerun.Verbs, func(v rerun.Verb) string { return v.Name }), "queue/", "node/", "pod/")...)
	}
	return ""
}

// editConfig branches with the session's configuration as the user edits it. The next
// edit goes on from that text, so neither a refusal nor leaving the branch loses it.
func (m *model) editConfig() {
	m.hold()
	if was := cluster.TrimConfig(profile.ConfigText(m.session.Session.Input.Setup)); was != m.draft.of {
		m.draft.of, m.draft.text = was, was
	}
	editor, collect, err := editorOn(m.ctx, m.draft.text)
	if err != nil {
		m.warn("%s", sentence(err))
		return
	}
	m.commands = append(m.commands, tea.ExecProcess(editor, func(failure error) tea.Msg {
		edited, err := collect()
		return outcome(func() { m.tryDraft(edited, errors.Join(failure, err)) })
	}))
}

// editorOn returns the user's editor, run without a shell on a temporary file. collect reads that file and removes it.
func editorOn(ctx context.Context, content string) (editor *exec.Cmd, collect func() (string, error), err error) {
	words, err := splitWords(cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), "vi"))
	if err != nil {
		return nil, nil, fmt.Errorf("in $VISUAL or $EDITOR, %w", err)
	}
	file, err := os.CreateTemp("", "vcdebug-*.yaml")
	if err != nil {
		return nil, nil, err
	}
	path := file.Name()
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, nil, errors.Join(err, os.Remove(path))
	}
	return exec.CommandContext(ctx, words[0], append(words[1:], path)...), func() (string, error) {
		edited, err := os.ReadFile(path)
		_ = os.Remove(path) // It is a temporary file.
		return string(edited), err
	}, nil
}

// tryDraft takes what the editor left. An empty text gives up the draft, as in git.
func (m *model) tryDraft(edited string, failure error) {
	if m.draft.text = edited; strings.TrimSpace(edited) == "" {
		m.draft.text = m.draft.of
	}
	config := m.draft.text
	switch _, err := scheduler.ParseConfig(cluster.Setup{Config: config, Behavior: m.session.Session.Input.Setup.Behavior}); {
	case failure != nil:
		m.warn("The editor failed: %v.", failure)
	case config == m.draft.of:
		m.say("The configuration was not changed.")
	case err != nil:
		m.warn("%s Your text is kept: :config opens it again.", sentence(err))
	default:
		m.branchOff(func(s *rerun.Scenario) error {
			s.Config = config
			return nil
		})
	}
}
