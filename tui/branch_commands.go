package tui

import (
	"cmp"
	"errors"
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
		m.branchOff(func(s *rerun.Scenario) error { return s.Parse(words) }, nil)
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

// editConfig branches with the session's configuration as the user edits it. A file that is refused is kept.
func (m *model) editConfig() {
	m.hold()
	was := cluster.TrimConfig(profile.ConfigText(m.session.Session.Input.Setup))
	file, err := os.CreateTemp("", "vcdebug-*.yaml")
	if err == nil {
		_, err = file.WriteString(was)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		m.warn("%s", sentence(err))
		return
	}
	path := file.Name()
	edited := func(err error) {
		if is, _ := os.ReadFile(path); err != nil && string(is) != was {
			m.warn("%s Your text is kept: mend it, and type :config %s", sentence(err), text.Quote(path))
			return
		} else if err != nil {
			m.warn("%s", sentence(err))
		}
		_ = os.Remove(path) // It is a temporary file.
	}
	read := func(s *rerun.Scenario) (err error) {
		if s.Config, err = rerun.ReadConfig(path); s.Config == was {
			return errors.New("the configuration was not changed")
		}
		return err
	}
	editor, err := splitWords(cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")), "vi"))
	if err != nil {
		edited(errors.New("$EDITOR: " + err.Error()))
		return
	}
	m.commands = append(m.commands, tea.ExecProcess(exec.CommandContext(m.ctx, editor[0], append(editor[1:], path)...), func(err error) tea.Msg {
		return outcome(func() {
			if err != nil {
				edited(errors.New("the editor failed: " + err.Error()))
			} else {
				m.branchOff(read, edited)
			}
		})
	}))
}
