package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/query"
	"github.com/vcdebug/vcdebug/inspect/state"
	"github.com/vcdebug/vcdebug/inspect/step"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/tui/report"
)

func newGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get [KIND/NAME]",
		Short: "Print an object as a session saw it, or an expression's value",
		Long: `Print an object as a session saw it. Under "figures", a pod, PodGroup, queue or
node also has the session's own, as of its end or of --step. An input keeps
only the fields that scheduling reads.

KIND is any word that kubectl takes, and NAME may begin with its namespace. A
PodGroup also goes by its owner's name. With -f, --session picks one of the
simulated sessions.

--expr prints a CEL expression instead, as :p does in the stepper. As text,
only the value goes to standard output.`,
		Example: `  kubectl vcdebug get pod/train-worker-0 --trace ./trace --session 43 -o yaml
  kubectl vcdebug get pg train -n lab -o json

  # One figure, as of a step
  kubectl vcdebug get -e queue/default.allocated.cpu --trace ./trace --step 27`,
		Args: cobra.MaximumNArgs(2),
	}
	var g getting
	cmd.Flags().StringVarP(&g.typed, "expr", "e", "", "Print the value of this `expression`, in which pod, job, queue or node is the object, if one is named")
	cmd.Flags().IntVar(&g.step, "step", 0, "Give the figures once the step of this `number` is taken (default the session's end)")
	flags, output := addSourceFlags(cmd), addOutputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := g.read(cmd, args); err != nil {
			return err
		}
		// Of files, --session picks one of the simulated sessions, as it does for replay.
		if len(flags.Files) > 0 {
			g.simulated, flags.Session = flags.Session, 0
		}
		src, err := flags.open(cmd)
		if err != nil {
			return err
		}
		got, err := patiently(cmd.Context(), meterOf(cmd), saying("Working out the answer"), func() (*gotten, error) { return g.from(cmd.Context(), src) })
		if err != nil {
			return err
		}
		if g.expr == nil {
			return output.print(cmd, gottenObject{got}, func(w io.Writer, _ report.Terminal) error { return got.writeObject(w, src) })
		}
		return output.print(cmd, got, func(w io.Writer, _ report.Terminal) error {
			src.writeSource(cmd.ErrOrStderr(), report.TerminalOf(cmd.ErrOrStderr()))
			return got.writeValue(w)
		})
	}
	return cmd
}

// getting is what get is asked for.
type getting struct {
	kind, name string
	typed      string
	expr       *query.Expr
	// step counts from 1, and is 0 for the session's end.
	step int
	// simulated numbers the session, if it is one of those that follow from files.
	simulated uint64
}

// read refuses what it can before a source is opened.
func (g *getting) read(cmd *cobra.Command, args []string) (err error) {
	g.kind, g.name, _ = strings.Cut(strings.Join(args, "/"), "/")
	switch evaluates := cmd.Flags().Changed("expr"); {
	case len(args) == 0 && !evaluates:
		return errors.New("name an object, as in pod/train-worker-0 or queue default, or give --expr")
	case len(args) > 0 && (g.kind == "" || g.name == "" || strings.Count(g.name, "/") > 1):
		return fmt.Errorf("%q names no one object: give KIND/NAME, KIND NAME or KIND/NAMESPACE/NAME", strings.Join(args, " "))
	case g.step < 1 && cmd.Flags().Changed("step"):
		return errors.New("--step counts from 1")
	case evaluates:
		g.expr, err = query.Compile(g.typed)
	}
	return err
}

// gotten is the answer of get.
type gotten struct {
	Expression string         `json:"expression"`
	Value      query.Value    `json:"value"`
	Simulated  uint64         `json:"simulatedSession,omitempty"`
	Step       int            `json:"step,omitempty"`
	Source     inspect.Source `json:"source"`
}

func (g *getting) from(ctx context.Context, src *opened) (*gotten, error) {
	session, figures, err := g.session(ctx, src)
	if err != nil {
		return nil, err
	}
	scope := query.NewScope(session, step.NewTree(session), figures)
	at := scope.End()
	if g.step > at {
		return nil, fmt.Errorf("there is no step %d: the session has %s", g.step, text.Count(at, "step"))
	}
	if g.step > 0 {
		at = g.step - 1
	}
	expr, err := g.expression(scope, src.namespace, at)
	if err != nil {
		return nil, err
	}
	got := &gotten{Expression: expr.String(), Step: g.step, Source: inspect.SourceOf(session.Input, session.Origin)}
	got.Source.Session, got.Simulated = src.ID, g.simulated
	got.Value, err = expr.Eval(ctx, scope, at)
	return got, err
}

func (g *getting) session(ctx context.Context, src *opened) (*trace.Session, func() *state.State, error) {
	if g.simulated == 0 {
		session, err := src.Session()
		return session, func() *state.State {
			index, _ := src.Scheduler() // Without one, the figures that need it are unknown.
			return state.New(session, index)
		}, err
	}
	history, simulate, err := src.Replay()
	if err != nil {
		return nil, nil, err
	}
	for range simulate(ctx) {
		if session, err := history.Session(g.simulated); err == nil {
			return session, nil, nil
		}
	}
	return nil, nil, cmp.Or(ctx.Err(), fmt.Errorf("there is no session %d: the simulation ends after %d", g.simulated, len(history.Summaries())))
}

func (g *getting) expression(scope *query.Scope, namespace string, at int) (*query.Expr, error) {
	if g.kind == "" {
		return g.expr, nil
	}
	key, err := scope.Find(g.kind, namespace, g.name)
	switch {
	case err != nil:
		return nil, err
	case g.expr == nil:
		return query.Compile(query.ReferenceTo(key))
	}
	subjects := scope.Subjects(key, at)
	if subjects == (query.Subjects{}) {
		return nil, fmt.Errorf("an expression has no variable for a %s: name it there, as in --expr %s.metadata", key.Kind.Name(), g.kind+"/"+g.name)
	}
	return g.expr.About(subjects)
}

// writeObject gives the source as comments, so that all of it is YAML.
func (g *gotten) writeObject(w io.Writer, src *opened) error {
	for _, line := range append([]string{src.line()}, src.Origin().WarningTexts...) {
		fmt.Fprintln(w, "#", text.Safe(line))
	}
	when, session := "the end", "the session"
	if g.Step > 0 {
		when = fmt.Sprint("step ", g.Step)
	}
	if g.Simulated > 0 {
		session = fmt.Sprint("simulated session ", g.Simulated)
	}
	fmt.Fprintf(w, "# As of %s of %s, with only the fields that scheduling reads.\n", when, session)
	return g.writeValue(w)
}

func (g *gotten) writeValue(w io.Writer) (err error) {
	if g.Value.Compound() {
		_, err = io.WriteString(w, g.Value.YAML())
	} else {
		_, err = fmt.Fprintln(w, text.SafeLines(g.Value.Text()))
	}
	return err
}

// gottenObject has the object's own keys at the top, where scripts for kubectl look for them.
type gottenObject struct{ *gotten }

func (g gottenObject) MarshalJSON() ([]byte, error) {
	var object, source, own map[string]json.RawMessage
	err := errors.Join(recode(g.Value, &object), recode(g.Source, &source))
	if err != nil {
		return nil, err
	}
	// An Event has a source too, with other keys.
	if json.Unmarshal(object["source"], &own) == nil {
		maps.Copy(source, own)
	}
	for key, number := range map[string]uint64{"step": uint64(g.Step), "simulatedSession": g.Simulated} {
		if number > 0 {
			object[key] = fmt.Append(nil, number)
		}
	}
	if object["source"], err = json.Marshal(source); err != nil {
		return nil, err
	}
	return json.Marshal(object)
}

func recode(value any, into *map[string]json.RawMessage) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}
