package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/export"
	"github.com/vcdebug/vcdebug/tui/report"
)

func addSelectionFlags(cmd *cobra.Command) *trace.Selection {
	sel := new(trace.Selection)
	cmd.Flags().StringVar(&sel.Job, "job", "", "Keep the events of the job with this `name`, as explain job takes it")
	cmd.Flags().StringVar(&sel.Pod, "pod", "", "Keep the events of the pod with this `name`")
	cmd.Flags().StringVar(&sel.Queue, "queue", "", "Keep the events of the queue with this `name`")
	cmd.Flags().StringVar(&sel.Node, "node", "", "Keep the choices, steps and attempts on the node with this `name`")
	cmd.Flags().StringVar(&sel.Action, "action", "", "Keep the events of the action with this `name`, or of open or close")
	cmd.Flags().IntVar(&sel.Depth, "depth", 0, "Keep only `N` levels of the tree")
	return sel
}

// resolveSelection turns the names that a user gave into those that events
// carry. A job is looked for among the given sessions, and then in the chosen one.
func resolveSelection(sel *trace.Selection, src *opened, among []trace.Summary) error {
	if sel.Depth < 0 {
		return errors.New("--depth cannot be negative")
	}
	sel.Pod = strings.TrimPrefix(sel.Pod, "pod/")
	if sel.Pod != "" && src.namespace != "" && !strings.Contains(sel.Pod, "/") {
		sel.Pod = src.namespace + "/" + sel.Pod
	}
	if sel.Job == "" {
		return nil
	}
	group, err := findGroup(src, among, sel.Job)
	if err != nil || group != "" {
		sel.Job = group
		return err
	}
	inspector, err := src.Inspector()
	if err != nil {
		return err
	}
	switch w, err := inspector.Find(src.namespace, sel.Job); {
	case err != nil:
		return err
	case w.Group == "":
		return fmt.Errorf("%s has no PodGroup, so no session deals with it; explain job says why", inspect.ObjectFor(w.Owner))
	default:
		sel.Job = w.Group
		return nil
	}
}

// findGroup returns the PodGroup that a name stood for when the sessions last
// dealt with it, or "". It reads a session's input only if its events name a
// job that no later session's do.
func findGroup(src *opened, sessions []trace.Summary, name string) (string, error) {
	history, err := src.History()
	if err != nil {
		return "", err
	}
	seen := map[string]bool{"": true}
	for i, summary := range slices.Backward(sessions) {
		if summary.Repeats && i > 0 {
			continue
		}
		s, err := history.Events(summary.ID)
		if err != nil || !slices.ContainsFunc(s.Events, func(e trace.Event) bool { return !seen[e.Job] }) {
			continue // The export reports what cannot be read.
		}
		if s, err = history.Session(summary.ID); err != nil {
			continue
		}
		inspector, err := inspect.New(s, inspect.Options{})
		if err != nil {
			return "", err
		}
		switch w, err := inspector.Find(src.namespace, name); {
		case errors.Is(err, workload.ErrAmbiguous):
			return "", err
		case err == nil && w.Group != "":
			return w.Group, nil
		}
		for _, e := range s.Events {
			seen[e.Job] = true
		}
	}
	return "", nil
}

// checkSelection refuses a name that the session does not know, which would
// only match nothing.
func checkSelection(sel *trace.Selection, s *trace.Session) error {
	actions, pods := []string{"open", "close"}, namesIn(s.Input.Cluster.Pods())
	for i := range s.Events {
		if action, ok := s.Events[i].Detail.(*trace.Action); ok {
			actions = append(actions, action.Name)
		}
	}
	if strings.Contains(sel.Pod, "/") {
		pods = lists.Map(slices.Collect(s.Input.Cluster.Pods().All()), func(pod *cluster.Pod) string { return cluster.NameOf(pod) })
	}
	check := func(noun, name string, known []string, otherwise string) error {
		if name == "" || slices.Contains(known, name) {
			return nil
		}
		return fmt.Errorf("the session has no %s %q%s", noun, name, cmp.Or(text.DidYouMean(name, known), otherwise))
	}
	return cmp.Or(check("action", sel.Action, actions, "; use "+text.Either(actions)),
		check("queue", sel.Queue, namesIn(s.Input.Cluster.Queues()), ""), check("node", sel.Node, s.Nodes, ""), check("pod", sel.Pod, pods, ""))
}

func namesIn[T cluster.Object](set cluster.Set[T]) []string {
	return lists.Map(slices.Collect(set.All()), T.GetName)
}

type traceShowOptions struct {
	source    *sourceFlags
	output    *output
	selection *trace.Selection
	terms     string
	tree      report.Tree
}

func newTraceShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [SESSION]",
		Short: "Print one session as a tree",
		Long: `Print a session, the latest by default, as the tree of its actions, queues, jobs,
pods and steps. -v adds each plugin's verdict and each table of nodes.

A large session is recorded abridged, with only the best rows of its later tables.
--pod with -v runs it again to give that pod's tables whole.`,
		Example: `  kubectl vcdebug trace show --trace run --depth 3
  kubectl vcdebug trace show 12 --trace run --pod train-worker-0 -v

  # What would a session do with these objects?
  kubectl vcdebug trace show -f cluster.yaml --job train`,
		Args: cobra.MaximumNArgs(1),
	}
	o := &traceShowOptions{output: addOutputFlag(cmd), selection: addSelectionFlags(cmd)}
	o.source = addSourceFlags(cmd)
	cmd.Flags().BoolVarP(&o.tree.Verbose, "verbose", "v", false, "Add each plugin's verdict, and the tables of nodes")
	cmd.Flags().IntVar(&o.tree.Rows, "rows", 5, "Show `N` nodes of a table, or 0 for all")
	cmd.Flags().StringVar(&o.terms, "break", "", "Keep the steps that meet a breakpoint's `terms`, such as 'job=lab/train discard'")
	cmd.RunE = o.show
	return cmd
}

func (o *traceShowOptions) show(cmd *cobra.Command, args []string) (err error) {
	if o.tree.Rows < 0 {
		return errors.New("--rows cannot be negative")
	}
	if len(args) > 0 {
		if o.source.Session != 0 {
			return errors.New("give the session once, as the argument or with --session")
		}
		if o.source.Session, err = parseSession(args[0]); err != nil {
			return err
		}
	}
	src, err := o.source.open(cmd)
	if err != nil {
		return err
	}
	warnings, err := o.read(cmd.Context(), src)
	if err != nil {
		return err
	}
	t := &o.tree
	if t.Verbose && *o.output == outputText {
		if err := o.readLines(cmd.Context(), src); err != nil {
			warnings = append(warnings, "Who was in line is not shown at every step: "+err.Error())
		}
	}
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	shown := struct {
		Source  cluster.Origin `json:"source"`
		Session trace.Summary  `json:"session"`
		Events  []export.Event `json:"events"`
		Results []trace.Result `json:"results"`
	}{t.Session.Origin, t.Summary, []export.Event{}, append([]trace.Result{}, t.Results...)}
	if *o.output != outputText {
		shown.Events = slices.AppendSeq(shown.Events, export.Events(t.Session, t.Events, t.Verbose))
	}
	return o.output.print(cmd, shown, func(w io.Writer, term report.Terminal) error {
		report.Source(w, term, src.line(), warnings)
		o.tree.Write(w, term)
		return nil
	})
}

// read fills in the tree, and returns what stands against it.
func (o *traceShowOptions) read(ctx context.Context, src *opened) (warnings []string, err error) {
	t := &o.tree
	if t.Session, err = src.Session(); err != nil {
		return nil, err
	}
	if err := resolveSelection(o.selection, src, nil); err != nil {
		return nil, err
	}
	t.Events = o.selection.Events(t.Session)
	if len(t.Events) == 0 {
		if err := checkSelection(o.selection, t.Session); err != nil {
			return nil, err
		}
	}
	if o.terms != "" {
		if t.Events, warnings, err = keepHits(ctx, src, o.terms, t.Events); err != nil {
			return nil, err
		}
	}
	warnings, t.Summary = slices.Concat(src.Origin().WarningTexts, warnings), t.Session.Summary()
	if src.Recorded {
		log, _ := src.History() // Only a re-run can fail.
		if t.Results, err = log.Results(t.Session.ID); err != nil {
			warnings = append(warnings, "What became of its binds and evictions is not known: "+err.Error())
		}
		for summary := range trace.Backward(log) {
			if summary.ID == t.Session.ID {
				t.Summary = summary
				break
			}
		}
	}
	if err := o.unabridge(src); err != nil {
		warnings = append(warnings, err.Error())
	}
	return warnings, nil
}

// unabridge computes the selected pod's tables again, if they are to be shown
// and were cut short.
func (o *traceShowOptions) unabridge(src *opened) error {
	t := &o.tree
	at := slices.IndexFunc(t.Events, func(i int) bool {
		filter, ok := t.Session.Events[i].Detail.(*trace.Filter)
		return ok && filter.Scope == trace.ScopeBest
	})
	if at < 0 || !t.Verbose || o.selection.Pod == "" {
		return nil
	}
	s, err := src.Scheduler()
	if err != nil {
		return err
	}
	whole, err := s.Unabridge(t.Session, t.Session.Events[t.Events[at]].Pod)
	if err == nil {
		t.Session = whole
	}
	return err
}

// readLines runs the session again for who was in line at each step that is shown.
func (o *traceShowOptions) readLines(ctx context.Context, src *opened) error {
	inspector, err := src.Inspector()
	if err == nil {
		o.tree.Lines, err = inspector.WithContext(ctx).Lines(o.tree.Events, o.tree.Rows)
	}
	return err
}
