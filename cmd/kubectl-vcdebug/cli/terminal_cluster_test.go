//go:build unix

package cli

import (
	"context"
	"errors"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"

	"github.com/vcdebug/vcdebug/fixtures/controlplane"
	"github.com/vcdebug/vcdebug/inspect/tenant"
	"github.com/vcdebug/vcdebug/scheduler/daemon"
	"github.com/vcdebug/vcdebug/trace/remote"
)

// TestTerminalOnACluster attaches to a real API server, and then to the real
// scheduler on it.
func TestTerminalOnACluster(t *testing.T) {
	cp := controlplane.New(t)
	params := terminalParams(t, "testdata/terminal/cluster")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		env.Setenv("KUBECONFIG", cp.Admin.Kubeconfig)
		return setup(env)
	}
	params.Cmds["apply"] = func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Check(cp.Apply(t.Context(), ts.ReadFile(args[0])))
	}
	params.Cmds["schedule"] = func(ts *testscript.TestScript, _ bool, _ []string) { startScheduler(t.Context(), ts) }
	testscript.Run(t, params)
}

// startScheduler runs vcdebug-scheduler until the script ends, and sets $SCHEDULER.
func startScheduler(ctx context.Context, ts *testscript.TestScript) {
	address := controlplane.FreeAddress()
	var options daemon.Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(flags)
	ts.Check(flags.Parse([]string{
		"--kubeconfig", ts.Getenv("KUBECONFIG"), "--leader-elect=false", "--schedule-period=100ms",
		"--trace-dir", ts.MkAbs("trace"), "--trace-address", address,
	}))
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- daemon.Run(ctx, &options, tenant.Explain) }()
	ts.Defer(func() {
		stop()
		ts.Check(<-ended)
	})
	client, err := remote.NewClient(address, nil)
	ts.Check(err)
	ts.Check(controlplane.Wait(ctx, func() error {
		status, err := client.Status(ctx)
		if err == nil && status.Latest == 0 {
			return errors.New("no session yet")
		}
		return err
	}))
	ts.Setenv("SCHEDULER", "http://"+address)
}
