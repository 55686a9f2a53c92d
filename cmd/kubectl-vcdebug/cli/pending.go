package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/source"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

type pendingOptions struct {
	source    *source.Flags
	output    *output
	report    report.Options
	queue     string
	olderThan time.Duration
	exitCode  bool
}

func newPendingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pending",
		Short: "List the waiting jobs, each with its root cause",
		Long: `List every job that waits, the oldest first, with its root cause and what blocks
it. Totals by cause and by blocker follow. In JSON, items holds the answer of
explain job for each, without fixes.`,
		Example: `  kubectl vcdebug pending -A
  kubectl vcdebug pending -A --queue research --older-than 30m -v`,
		Args: cobra.NoArgs,
	}
	o := &pendingOptions{source: source.NewFlags(), output: addOutputFlag(cmd)}
	o.source.Register(cmd.Flags())
	cmd.Flags().BoolVarP(&o.report.Verbose, "verbose", "v", false, "Add each job's verdict")
	cmd.Flags().StringVar(&o.queue, "queue", "", "List only the jobs in the queue of this `name`, or below it")
	cmd.Flags().Func("older-than", "List only the jobs that have waited this `long`, such as 30m or 2d", o.setOlderThan)
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "Exit with 2 if a job that is listed is not Schedulable, or jobs may be missing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return o.run(cmd) }
	return cmd
}

// setOlderThan takes a Go duration, which may begin with days as ages do.
func (o *pendingOptions) setOlderThan(value string) error {
	var days uint64
	var err error
	if count, rest, found := strings.Cut(value, "d"); found {
		days, err = strconv.ParseUint(count, 10, 16)
		value = "0s" + rest
	}
	age, restErr := time.ParseDuration(value)
	if err != nil || restErr != nil || age < 0 {
		return errors.New("use an age such as 90s, 1h30m or 2d")
	}
	o.olderThan = time.Duration(days)*24*time.Hour + age
	return nil
}

func (o *pendingOptions) run(cmd *cobra.Command) error {
	src, inspector, err := openInspector(cmd, o.source)
	if err != nil {
		return err
	}
	defer src.Close()

	namespace := src.Namespace.Filter()
	waiting := inspector.Waiting()
	everywhere := len(waiting)
	waiting = slices.DeleteFunc(waiting, func(w *inspect.Workload) bool { return namespace != "" && w.Owner.Namespace != namespace })
	elsewhere := everywhere - len(waiting)
	answers, err := o.narrow(inspector.Diagnose(waiting...), src.Input)
	if err != nil {
		return err
	}
	list := report.NewList(inspector.Source(), answers)
	list.Unlisted = inspector.Unlisted(namespace)
	err = o.output.print(cmd, list, func(w io.Writer, term text.Terminal) error {
		report.Source(w, term, src.Line(), src.Origin.Warnings.Texts)
		if len(answers) > 0 {
			report.Pending(w, term, list, o.report)
		} else {
			report.NonePending(w, term, list, o.nothingWaits(namespace, elsewhere, len(list.Unlisted) == 0))
		}
		return nil
	})
	blocked := slices.ContainsFunc(answers, func(a *inspect.JobAnswer) bool { return !a.State.Healthy() })
	if err == nil && o.exitCode && (blocked || len(list.Unlisted) > 0) {
		return errBlocked
	}
	return err
}

// narrow applies --queue and --older-than.
func (o *pendingOptions) narrow(answers []*inspect.JobAnswer, in cluster.Input) ([]*inspect.JobAnswer, error) {
	if o.queue != "" {
		answers = slices.DeleteFunc(answers, func(a *inspect.JobAnswer) bool { return !isWithin(in.Cluster, a.Queue, o.queue) })
		if len(answers) == 0 && in.Cluster.Queues().Get("", o.queue) == nil {
			var names []string
			for queue := range in.Cluster.Queues().All() {
				names = append(names, queue.Name)
			}
			return nil, fmt.Errorf("queue %q not found%s", o.queue, text.DidYouMean(o.queue, names))
		}
	}
	return slices.DeleteFunc(answers, func(a *inspect.JobAnswer) bool {
		return o.olderThan > 0 && (a.Since.IsZero() || in.Now.Sub(a.Since) < o.olderThan)
	}), nil
}

// isWithin reports whether a queue is the given one or lies below it.
func isWithin(c *cluster.Cluster, name, ancestor string) bool {
	for range c.Queues().Len() { // Parents can form a cycle.
		queue := c.Queues().Get("", name)
		if name == ancestor || queue == nil {
			break
		}
		name = queue.Spec.Parent
	}
	return name == ancestor || ancestor == "root"
}

func (o *pendingOptions) nothingWaits(namespace string, elsewhere int, sure bool) string {
	message := "No job waits"
	if o.olderThan > 0 {
		message = "No job has waited " + text.Age(o.olderThan)
	}
	if !sure {
		message = strings.Replace(message, "No job", "No job that was read", 1)
	}
	if o.queue != "" {
		message += fmt.Sprintf(" in queue %q", o.queue)
	}
	if namespace != "" {
		message += fmt.Sprintf(" in namespace %q", namespace)
	}
	if elsewhere > 0 {
		return fmt.Sprintf("%s; -A lists the %d in other namespaces.", message, elsewhere)
	}
	return message + "."
}
