package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

// A watch prints the answer to a question whenever it changes.
type watch[Answer any] struct {
	question[Answer]
	cmd     *cobra.Command
	output  *output
	options report.Options
}

// run ends when it is interrupted, or when the source can change no more.
func (w watch[Answer]) run(src *opened, flags *sourceFlags, ask func(*inspect.Inspector) (Answer, error)) error {
	if err := checkWatchable(src, flags); err != nil {
		return err
	}
	var last *Answer
	var since time.Time
	var lost bool
	var notice string
	redraws := w.output.isText() && onTerminal(w.cmd)
	for news, err := range src.Latest(w.cmd.Context()) {
		if err != nil {
			return err
		}
		// While a source is lost, each try says so again.
		due := news.Notice != "" && (!lost || !news.Lost)
		if lost = news.Lost; news.Inspector != nil {
			answer, err := ask(news.Inspector)
			if err != nil {
				return err
			}
			source, changed := news.Inspector.Source(), last == nil || !w.same(*last, answer)
			if changed {
				since, notice = source.Time, ""
			}
			// A screen is redrawn for the ages alone, which wipes the notice.
			if changed || redraws {
				if err := w.print(answer, source, since, src.via, last == nil); err != nil {
					return err
				}
			}
			last, due = &answer, due || redraws
		}
		if notice = cmp.Or(news.Notice, notice); due && notice != "" {
			stderr := w.cmd.ErrOrStderr()
			fmt.Fprintln(stderr, ansi.Wordwrap(text.Safe(notice), report.TerminalOf(stderr).Width, ""))
		}
	}
	if lost && w.cmd.Context().Err() == nil {
		return errFailed
	}
	return w.cmd.Context().Err()
}

func checkWatchable(src *opened, flags *sourceFlags) error {
	switch {
	case len(flags.Files) > 0:
		return errors.New("--watch needs a cluster, --scheduler-url or a --trace that is being written; files do not change")
	case flags.Session != 0:
		return errors.New("--watch follows the latest session, so it takes no --session")
	case src.Follow != nil:
		return nil
	case src.Recorded:
		return errors.New("--watch has nothing to follow: the scheduler has closed this trace")
	}
	return errors.New("--watch cannot follow a recorded session that is re-run with other settings; on a cluster, add --rerun")
}

func (w watch[Answer]) print(answer Answer, source inspect.Source, since time.Time, via string, first bool) error {
	stdout := w.cmd.OutOrStdout()
	if !w.output.isText() {
		if *w.output == outputYAML && !first {
			fmt.Fprintln(stdout, "---")
		}
		return w.output.print(w.cmd, answer, nil)
	}
	var frame bytes.Buffer
	screen := report.TerminalOf(stdout)
	fmt.Fprintln(&frame, screen.Bold("Since "+since.UTC().Format(time.TimeOnly+" MST")))
	report.Source(&frame, screen, report.SourceLine(source.Origin, source.Session, via), source.WarningTexts)
	w.write(&frame, screen, answer, w.options)
	page := frame.String()
	if onTerminal(w.cmd) {
		width, height, _ := term.GetSize(int(stdout.(*os.File).Fd()))
		page = ansi.CursorHomePosition + ansi.EraseEntireScreen + screenful(page, width, height)
	} else if !first {
		page = "\n" + page
	}
	_, err := io.WriteString(stdout, page)
	return err
}

// screenful cuts a page so that its top stays in sight, with room below for a notice and the cursor.
func screenful(page string, width, height int) string {
	const kept = 3
	var shown strings.Builder
	left, room := strings.Count(page, "\n"), height-kept
	for line := range strings.Lines(page) {
		if room -= 1 + max(ansi.StringWidth(line)-1, 0)/max(width, 1); room < 0 && left > 1 && height > kept {
			fmt.Fprintf(&shown, "… %d more lines\n", left)
			break
		}
		shown.WriteString(line)
		left--
	}
	return shown.String()
}
