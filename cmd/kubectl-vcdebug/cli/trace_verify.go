package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newTraceVerifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check a trace, and run its sessions again to compare",
		Long: `Test every checksum of a trace, then run each session's recorded input again and
compare the events. The exit status is 1 if anything is damaged or differs.`,
		Example: `  kubectl vcdebug trace verify --trace run
  kubectl vcdebug trace verify --last 20`,
		Args: cobra.NoArgs,
	}
	r, output := addRangeFlags(cmd), addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		src, history, list, err := r.open(cmd)
		if err != nil {
			return err
		}
		defer src.Close()
		switch {
		case src.Log == nil:
			return errNotRecorded
		case len(list.Sessions) == 0:
			return errors.New("no session is in that range; trace ls lists them")
		}
		show, erase := countUp(cmd.ErrOrStderr(), len(list.Sessions))
		v, err := rerun.Verify(cmd.Context(), history, list, show)
		if erase(); err != nil {
			return err
		}
		err = output.print(cmd, v, func(w io.Writer, term text.Terminal) error {
			writeTraceSource(w, term, src)
			report.Verification(w, term, v)
			return nil
		})
		if err == nil && !v.OK {
			return errFailed
		}
		return err
	}
	return cmd
}

// countUp keeps a count of the sessions done on w, if it is a terminal and the
// work takes a while.
func countUp(w io.Writer, total int) (show func(done int), erase func()) {
	file, isFile := w.(*os.File)
	shown, line := time.Now(), ""
	show = func(done int) {
		if time.Since(shown) > time.Second/2 && isFile && term.IsTerminal(int(file.Fd())) {
			shown, line = time.Now(), fmt.Sprintf("Ran %d of %d sessions", done, total)
			fmt.Fprint(w, "\r", line)
		}
	}
	return show, func() {
		if line != "" {
			fmt.Fprint(w, "\r", strings.Repeat(" ", len(line)), "\r")
		}
	}
}
