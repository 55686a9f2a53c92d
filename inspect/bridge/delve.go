package bridge

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
)

// Hazard is what a person must know before pointing Delve at a scheduler.
const Hazard = "A breakpoint in dlv pauses the whole scheduler: nothing is scheduled meanwhile, and a leader soon loses its lease and exits. " +
	"Killing dlv while a breakpoint is set can kill the scheduler: leave with quit, and answer n. " +
	"kubectl vcdebug attach --pid pauses it only briefly, and is safe to kill."

// Commands returns what makes Delve stop at the step, and then in the plugins
// that decide it. Each is one line of printable ASCII, whatever the names are.
func (p Place) Commands() (commands []string) {
	if len(p.Stack) == 0 {
		return nil
	}
	set := func(name string, f Frame, condition string) {
		commands = append(commands, fmt.Sprintf("break %s %s", name, f.spec()))
		if condition != "" {
			commands = append(commands, fmt.Sprintf("cond %s %s", name, condition))
		}
	}
	name := fmt.Sprint("step", p.step+1)
	set(name, p.stop, p.stop.function.condition(p.event))
	for at, f := range p.Plugins {
		// Without a condition it would stop for every subject, and hide the step.
		if condition := f.function.condition(p.event); condition != "" && !f.Closure {
			set(fmt.Sprintf("%splugin%d", name, at+1), f, condition)
		}
	}
	return commands
}

// spec names the function to Delve, which finds a method's closure only by a regular expression.
func (f Frame) spec() string {
	if closure.MatchString(f.Name) {
		return "/" + regexp.QuoteMeta(f.Name) + "$/"
	}
	return f.Symbol
}

// primer always holds. Delve 1.27 cannot open an interface{} that is in registers
// until it has opened one in memory (pkg/proc/variables.go, loadInterface).
const primer = "io.EOF != nil"

// condition holds for the calls about an event's subjects, as far as the arguments
// tell them. It leaves out the node, since a tie may fall otherwise next time.
func (f *function) condition(e *trace.Event) string {
	var tests []string
	is := func(expression, name string) {
		if expression != "" && name != "" {
			tests = append(tests, expression+" == "+strconv.QuoteToASCII(name))
		}
	}
	statement, _ := e.Detail.(*trace.Statement)
	switch namespace, pod, _ := strings.Cut(e.Pod, "/"); {
	case f.Task != "" && pod != "":
		is(f.Task+".Namespace", namespace)
		is(f.Task+".Name", pod)
	case f.Task != "":
		is(f.Task+".Job", e.Job)
	case f.Operations != "" && statement != nil && len(statement.Operations) == 0:
		// An empty statement does not say whose it is.
		return "len(" + f.Operations + ") == 0"
	case f.Operations != "":
		// Evictions come first, so the last operation is of the job that made the statement.
		tests = append(tests, "len("+f.Operations+") > 0")
		is(fmt.Sprintf("%s[len(%[1]s)-1].task.Job", f.Operations), e.Job)
	}
	if strings.Contains(f.Job+f.Queue, ".(data)") {
		tests = append(tests, primer)
	}
	is(f.Job, e.Job)
	is(f.Queue, e.Queue)
	return strings.Join(tests, " && ")
}
