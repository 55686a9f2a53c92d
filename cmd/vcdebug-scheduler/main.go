// Command vcdebug-scheduler takes the place of Volcano's vc-scheduler, or
// runs in its shadow, and records every session.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/inspect/tenant"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/internal/version"
	"github.com/vcdebug/vcdebug/scheduler/daemon"
)

const usage = `vcdebug-scheduler takes the place of Volcano's vc-scheduler, or runs in its
shadow, and records every session for kubectl vcdebug.

It accepts all of vc-scheduler's flags, klog's among them. The main ones:

`

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	defer klog.Flush()
	if err := schedule(args, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "vcdebug-scheduler:", text.SafeLines(err.Error()))
		return 1
	}
	return 0
}

func schedule(args []string, out io.Writer) error {
	flags := pflag.NewFlagSet("vcdebug-scheduler", pflag.ContinueOnError)
	flags.SortFlags = false
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 for a pipe, which needs no wrapping.
	flags.Usage = func() { fmt.Fprint(out, usage, flags.FlagUsagesWrapped(width)) }
	var options daemon.Options
	options.AddFlags(flags)
	flushEvery := addLogFlags(flags)
	printVersion := flags.Bool("version", false, "print the version and exit")
	if err := flags.Parse(args); errors.Is(err, pflag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	for _, arg := range flags.Args() {
		// The Helm chart passes 2>&1 with no shell to read it, and a switch is on without its "true".
		if arg != "2>&1" && arg != "true" {
			return fmt.Errorf("unexpected argument %q; a switch takes its value as in --leader-elect=false", arg)
		}
	}
	if *printVersion {
		fmt.Fprintf(out, "vcdebug-scheduler %s, deciding as Volcano %s\n", version.String(), version.Volcano)
		return nil
	}
	klog.StartFlushDaemon(max(*flushEvery, time.Second))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return daemon.Run(ctx, &options, tenant.Explain)
}

func addLogFlags(flags *pflag.FlagSet) (flushEvery *time.Duration) {
	logFlags := flag.NewFlagSet("", flag.ContinueOnError)
	klog.InitFlags(logFlags)
	flushEvery = logFlags.Duration("log-flush-frequency", 5*time.Second, "")
	logFlags.VisitAll(func(goFlag *flag.Flag) {
		f := pflag.PFlagFromGoFlag(goFlag)
		f.Hidden = f.Name != "v"
		flags.AddFlag(f)
	})
	return flushEvery
}
