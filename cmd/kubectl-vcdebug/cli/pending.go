package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/tui/report"
)

type pendingOptions struct {
	queue     string
	olderThan time.Duration
	selector  labels.Selector
	causes    []string
	sortBy    string
	// namespace is the one that was listed, and elsewhere counts the jobs that wait in others.
	namespace string
	elsewhere int
}

func newPendingCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pending",
		Short: "List the waiting jobs, each with its root cause",
		Long: `List every job that waits, with its root cause and what it asks for. The totals
come first, then the jobs by who must act: their owner, the admin, or nobody.
-o wide adds each job's pods on nodes, priority, queue and blocker. In JSON,
items holds the answer of explain job for each, without fixes.`,
		Example: `  kubectl vcdebug pending -A
  kubectl vcdebug pending -A --queue research --older-than 30m -v
  kubectl vcdebug pending -A --cause Fragmentation --sort-by gpu -o wide
  kubectl vcdebug pending -l team=nlp --watch`,
		Args: cobra.NoArgs,
	}
	o := &pendingOptions{selector: labels.Everything()}
	cmd.Flags().StringVar(&o.queue, "queue", "", "List only the jobs in the queue of this `name`, or below it")
	cmd.Flags().Func("older-than", "List only the jobs that have waited for `DURATION`, such as 30m or 2d", o.setOlderThan)
	cmd.Flags().FuncP("selector", "l", "List only the jobs whose owner, PodGroup or pods have these `labels`, as in kubectl", o.setSelector)
	cmd.Flags().Func("cause", "List only the jobs whose root cause has one of these `codes`", o.addCauses)
	cmd.Flags().StringVar(&o.sortBy, "sort-by", "age", "Sort by this `key`: "+strings.Join(sortKeys(), ", ")+", or a resource such as gpu")
	return answering(cmd, question[*report.List]{
		ask: o.list, write: o.write, formats: []output{outputWide}, same: (*report.List).SameAs,
		healthy: func(list *report.List) bool {
			return len(list.Unlisted) == 0 && !slices.ContainsFunc(list.Items, func(a *inspect.JobAnswer) bool { return !a.State.Healthy() })
		},
		verbose:  "Add each job's verdict, and all the totals",
		exitCode: "Exit with 2 if a job that is listed is not Schedulable, or jobs may be missing",
	})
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

func (o *pendingOptions) setSelector(value string) (err error) {
	o.selector, err = labels.Parse(value)
	return err
}

// causeNames returns all that the column of causes can hold.
func causeNames() []string {
	codes := lists.Map(inspect.Codes(), func(code inspect.Code) string { return string(code) })
	return append(codes, string(inspect.Schedulable), string(inspect.Starting), string(inspect.Unknown))
}

func (o *pendingOptions) addCauses(value string) error {
	for code := range strings.SplitSeq(value, ",") {
		if !slices.Contains(causeNames(), code) {
			return errors.New("no cause has that code" + cmp.Or(text.DidYouMean(code, causeNames()), "; use "+text.Either(causeNames())))
		}
		o.causes = append(o.causes, code)
	}
	return nil
}

func (o *pendingOptions) list(r request) (*report.List, error) {
	waiting := r.Waiting()
	waiting = slices.DeleteFunc(waiting, func(w *workload.Workload) bool { return !r.HasLabels(w, o.selector) })
	everywhere := len(waiting)
	waiting = slices.DeleteFunc(waiting, func(w *workload.Workload) bool { return r.namespace != "" && w.Owner.Namespace != r.namespace })
	o.namespace, o.elsewhere = r.namespace, everywhere-len(waiting)
	answers, err := o.narrow(r.Diagnose(waiting...), r.Session().Input)
	if err != nil {
		return nil, err
	}
	list := report.NewList(r.Source(), answers)
	list.Unlisted = r.Unlisted(r.namespace)
	return list, sortList(list, o.sortBy, r.Session().Input.Cluster)
}

// narrow applies --queue, --older-than and --cause.
func (o *pendingOptions) narrow(answers []*inspect.JobAnswer, in cluster.Input) ([]*inspect.JobAnswer, error) {
	if o.queue != "" {
		within := func(a *inspect.JobAnswer) bool { return o.covers(in.Cluster, a.Queue) }
		if in.Cluster.Queues().Get("", o.queue) == nil && !slices.ContainsFunc(answers, within) {
			return nil, fmt.Errorf("queue %q not found%s", o.queue, text.DidYouMean(o.queue, namesIn(in.Cluster.Queues())))
		}
		// A job whose queue is not known may be in this one.
		answers = lists.Filter(answers, func(a *inspect.JobAnswer) bool { return within(a) || a.Queue == "" && a.State == inspect.Unknown })
	}
	return slices.DeleteFunc(answers, func(a *inspect.JobAnswer) bool {
		return o.olderThan > 0 && (a.Since.IsZero() || in.Now.Sub(a.Since) < o.olderThan) ||
			len(o.causes) > 0 && !slices.Contains(o.causes, report.CauseOf(a))
	}), nil
}

// covers reports whether a queue, which need not exist, is that of --queue or lies below it.
func (o *pendingOptions) covers(c *cluster.Cluster, name string) bool {
	isChild := func(queue *vcscheduling.Queue) bool { return cluster.ParentOf(queue) == o.queue }
	return o.queue == name || o.queue == cluster.RootQueue || slices.ContainsFunc(c.QueueChain(name), isChild)
}

func (o *pendingOptions) write(w io.Writer, term report.Terminal, list *report.List, options report.Options) {
	if len(list.Items) > 0 {
		report.Pending(w, term, list, options)
		return
	}
	message := "No job"
	if !o.selector.Empty() {
		message += fmt.Sprintf(" with the labels %q", o.selector)
	}
	if len(list.Unlisted) > 0 {
		message += " that was read"
	}
	if o.olderThan > 0 {
		message += " has waited " + text.Age(o.olderThan)
	} else {
		message += " waits"
	}
	if len(o.causes) > 0 {
		message += " because of " + text.Either(o.causes)
	}
	if o.queue != "" {
		message += fmt.Sprintf(" in queue %q", o.queue)
	}
	if o.namespace != "" {
		message += fmt.Sprintf(" in namespace %q", o.namespace)
	}
	if o.elsewhere > 0 {
		message += fmt.Sprintf("; -A lists the %d in other namespaces", o.elsewhere)
	}
	report.NonePending(w, term, list, message+".")
}
