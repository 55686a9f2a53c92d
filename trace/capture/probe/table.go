// Package probe stops another Go process at chosen functions and hands their
// arguments and results to a recorder.
//
// It never writes to that process. Its probes and its hold on the threads are
// the kernel's, which takes both back however this process ends. Delve only
// reads the debug information.
package probe

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// Table says how to trace one program.
type Table struct {
	// Program is the name that people know it by, and Main its main package.
	Program, Main string
	// Series is how the versions that the table suits begin, such as "v1.15.".
	// If it is empty, the check of the debug information alone decides.
	Series string
	// Release, if set, is the only one that it suits. Advice is for a process that it does not suit.
	Release, Advice string
	// VersionSymbol is the string variable that the build sets.
	VersionSymbol string
	Rules         peek.Rules
	// Shapes lists what the recorder decodes out of a [peek.Value].
	Shapes      []Shape
	NewRecorder func(Focus) Recorder
	NewWatcher  func(Wanted) Watcher
}

// probes returns all that a capture may use.
func (t *Table) probes() []Probe {
	probes := t.NewRecorder("").Probes()
	if t.NewWatcher != nil {
		probes = append(probes, t.NewWatcher(Wanted{}).Probes()...)
	}
	return probes
}

// Focus names the job that a capture is narrowed to, as NAME or NAMESPACE/NAME of a
// PodGroup or of its owner, in which * stands for any text. Empty means every job.
type Focus string

// Includes reports whether f takes in a PodGroup.
func (f Focus) Includes(group cluster.Object) bool {
	namespace, name := cluster.SplitName(string(f))
	if namespace != "" && !Matches(namespace, group.GetNamespace()) {
		return false
	}
	owns := func(owner metav1.OwnerReference) bool {
		// A scheduler holds no Deployment, but a ReplicaSet is named after it.
		hash := strings.LastIndexByte(owner.Name, '-')
		return Matches(name, owner.Name) || owner.Kind == cluster.KindReplicaSet.Name() && hash > 0 && Matches(name, owner.Name[:hash])
	}
	return f == "" || Matches(name, group.GetName()) || slices.ContainsFunc(group.GetOwnerReferences(), owns)
}

// Matches reports whether the name of an object fits a pattern.
func Matches(pattern, name string) bool {
	matches, _ := path.Match(pattern, name) // No name has what makes a pattern malformed.
	return matches
}

// Warning returns the event that marks a session as narrowed.
func (f Focus) Warning() trace.Event {
	return Unread(trace.UnseenOtherJobs, fmt.Sprintf("the capture was narrowed to the job %s: the turns of other jobs are left out", f))
}

// Unread returns the event, under a session's opening, that says what a
// capture lacks.
func Unread(subject, message string) trace.Event {
	warning := &trace.Warning{Code: trace.CodeUnreadable, Subject: subject, Message: message}
	return trace.Event{Kind: trace.KindWarning, Depth: 1, Detail: warning}
}

// Shape pairs a type of the process with one that it is decoded into.
type Shape struct {
	Name string
	Into reflect.Type
}

// ShapeOf returns the shape that decodes the named type into a T.
func ShapeOf[T any](name string) Shape { return Shape{name, reflect.TypeFor[T]()} }

// Recorder turns the hits of its probes into sessions. The thread that hit one
// is stopped while its handler runs under [peek.Try]; a failure ends the capture.
type Recorder interface {
	Probes() []Probe
	// Finished counts the sessions that were followed to their end.
	Finished() int
	// Sessions returns them, and then what there is of the one under way,
	// marked as cut short for the given reason. The process is not read.
	Sessions(cutShort string) []*trace.Session
}

// Probe is a place to stop at, and what to do there.
type Probe struct {
	function string
	atReturn bool
	// callee replaces function where only the running process knows it.
	callee func() peek.Code
	// armed is asked after every hit, so that the process stops only where
	// the recorder has something to learn.
	armed    func() bool
	holdsAll bool
	// needed, if set, is asked at a hit, after the probes before this one have had it.
	needed func() bool
	values reflect.Type
	handle func(reflect.Value)
}

// HoldingAll stops every thread, and not just the one that hit the probe, for a
// handler that reads what other goroutines change.
func (p Probe) HoldingAll() Probe {
	p.holdsAll = true
	return p
}

// If passes over the hits at which needed is false. So an earlier probe at the
// same place can take a short look, and spare the process the rest.
func (p Probe) If(needed func() bool) Probe {
	p.needed = needed
	return p
}

// Always arms a probe for the whole capture.
func Always() bool { return true }

// Entry stops where a function begins. The fields of A name parameters.
func Entry[A any](function string, armed func() bool, handle func(A)) Probe {
	return Probe{function: function, armed: armed, values: reflect.TypeFor[A](), handle: func(v reflect.Value) { handle(v.Interface().(A)) }}
}

// Return stops where a function returns. The fields of R are its results, in order.
func Return[R any](function string, armed func() bool, handle func(R)) Probe {
	p := Entry(function, armed, handle)
	p.atReturn = true
	return p
}

// ReturnOf stops where the function that callee gives returns. It is not armed
// while that is 0, or a function whose debug information does not suit R.
func ReturnOf[R any](callee func() peek.Code, handle func(R)) Probe {
	p := Return("", func() bool { return callee() != 0 }, handle)
	p.callee = callee
	return p
}
