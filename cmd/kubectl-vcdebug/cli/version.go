package cli

import (
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/internal/version"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version, and the Volcano release it follows",
		Example: `  kubectl vcdebug version
  kubectl vcdebug version -o json`,
		Args: cobra.NoArgs,
	}
	out := addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		build := struct {
			Version  string `json:"version"`
			Volcano  string `json:"volcano"`
			Go       string `json:"go"`
			Platform string `json:"platform"`
		}{version.String(), version.Volcano, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		return out.print(cmd, build, func(w io.Writer, _ report.Terminal) error {
			fmt.Fprintf(w, "vcdebug %s (%s, %s)\nDecides as Volcano %s does.\n", build.Version, build.Go, build.Platform, build.Volcano)
			return nil
		})
	}
	return cmd
}
