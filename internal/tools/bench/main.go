// Command bench measures vcdebug on the clusters of fixtures/scale and prints
// one Markdown table, a row at a time. If VOLCANO_SCHEDULER names a stock
// vc-scheduler, that is measured in the same run, on a real API server.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/vcdebug/vcdebug/fixtures/scale"
	"github.com/vcdebug/vcdebug/internal/text"
)

// A work is one or more rows at each size.
type work struct {
	name string
	// targetNodes is the size at which its targets apply.
	targetNodes int
	measure     func(*trial, context.Context) error
}

// works has the quickest first.
var works = []work{
	{"trace", 1000, (*trial).traceSizes},
	{"explain", 5000, (*trial).answers},
	{"dump", 1000, (*trial).dump},
	{"preempt", 1000, sessionOf(scale.Preempt, 20)},
	{"burst", 1000, sessionOf(scale.Burst, 100)},
	{"varied", 1000, sessionOf(scale.Varied, 50)},
	{"stuck", 5000, sessionOf(scale.Stuck, 100)},
	{"bind", 500, (*trial).binding},
}

type options struct {
	rows     []string
	sizes    []int
	peers    string
	runs     int
	patience time.Duration
	bin      string
}

// trial is one work at one size.
type trial struct {
	*options
	table *table
	// dir holds the files, which trials share.
	dir   string
	nodes int
	// judged is set at the size of the targets.
	judged, withPeers bool
}

func main() { os.Exit(run(os.Args[1:], os.Stdout)) }

func run(args []string, out io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var err error
	if len(args) > 0 && args[0] == childArgument {
		err = serveParent(ctx, args[1:], out)
	} else if o, invalid := parseOptions(args); invalid != nil {
		err = invalid
	} else {
		err = o.measureAll(ctx, out)
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		return 1
	}
	return 0
}

func parseOptions(args []string) (*options, error) {
	var names []string
	for _, w := range works {
		names = append(names, w.name)
	}
	o := &options{}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	rows := flags.String("rows", strings.Join(names, ","), "the `names` of what to measure")
	sizes := flags.String("nodes", "500,1000,5000", "the clusters' `sizes`; \"target\" is the one at which each row has a target")
	flags.StringVar(&o.peers, "peers", "target", "at which `sizes` Volcano and kube-scheduler run too: target, all or none")
	flags.IntVar(&o.runs, "runs", 3, "take the median of this `many` runs; whatever needs an API server runs once")
	flags.DurationVar(&o.patience, "patience", 5*time.Minute, "how `long` to wait for a scheduler on the API server")
	flags.StringVar(&o.bin, "bin", "bin", "the `folder` that make build wrote")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 || o.runs < 1 || !slices.Contains([]string{"target", "all", "none"}, o.peers) {
		return nil, errors.New("see -help for the flags and their values")
	}
	for row := range strings.SplitSeq(*rows, ",") {
		if o.rows = append(o.rows, row); !slices.Contains(names, row) {
			return nil, fmt.Errorf("-rows: there is no %q; use %s", row, text.Either(names))
		}
	}
	for size := range strings.SplitSeq(*sizes, ",") {
		nodes, err := strconv.Atoi(size)
		if size != "target" && (err != nil || nodes < 10) {
			return nil, fmt.Errorf("-nodes: %q is not a number from 10 up", size)
		}
		o.sizes = append(o.sizes, nodes)
	}
	return o, nil
}

// sizesOf returns the sizes of a work, each once. Zero stands for its target's.
func (o *options) sizesOf(w work) []int {
	sizes := slices.Clone(o.sizes)
	for i := range sizes {
		if sizes[i] == 0 {
			sizes[i] = w.targetNodes
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// measureAll goes on after a failure, so that one does not cost a long run.
func (o *options) measureAll(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	table := newTable(out)
	var failures []error
	for _, w := range works {
		if !slices.Contains(o.rows, w.name) {
			continue
		}
		for _, nodes := range o.sizesOf(w) {
			t := &trial{options: o, table: table, dir: dir, nodes: nodes, judged: nodes == w.targetNodes}
			t.withPeers = o.peers == "all" || o.peers == "target" && t.judged
			err := w.measure(t, ctx)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				t.print(row{work: w.name, notes: []string{"failed: see below"}})
				failures = append(failures, fmt.Errorf("%s %d: %w", w.name, nodes, err))
			}
		}
	}
	return errors.Join(failures...)
}
