// Package own reads the sessions of a running vcdebug-scheduler. That program
// holds each finished session as one value, so one stop shows all of it.
package own

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/version"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

const (
	module       = "github.com/vcdebug/vcdebug"
	sessionEnded = module + "/trace/capture/hook.SessionEnded"
)

// Table returns the probes for a daemon of this release. Where a build names
// none, its sessions must have exactly the fields that this build's have.
func Table() *probe.Table {
	details, objects := detailTypes(), objectTypes()
	table := &probe.Table{
		Program:       "vcdebug-scheduler",
		Main:          module + "/cmd/vcdebug-scheduler",
		VersionSymbol: module + "/internal/version.release",
		Advice:        "; --pid needs the plugin of the daemon's own release, but attach without it reads the daemon's trace",
		Shapes:        slices.Concat(details.shapes(), objects.shapes(), glances),
		NewRecorder:   func(focus probe.Focus) probe.Recorder { return &recorder{focus: focus} },
		NewWatcher:    func(wanted probe.Wanted) probe.Watcher { return &watcher{wanted: wanted} },
		Rules: peek.Rules{
			Whole:       func(t reflect.Type) bool { return strings.HasPrefix(t.PkgPath(), module) },
			Conversions: []peek.Conversion{peek.Via(details.decode), peek.Via(objectOf(objects)), peek.Via(sharedSpec), peek.Via(wholeCluster)},
		},
	}
	if release := version.String(); release != version.Unknown {
		table.Release = release
	}
	return table
}

// implementations holds the pointer types behind an interface, by the names
// that debug information gives them.
type implementations[I any] map[string]reflect.Type

func implementationsOf[I any](examples ...I) implementations[I] {
	all := implementations[I]{}
	for _, example := range examples {
		all[peek.PointerName(example)] = reflect.TypeOf(example).Elem()
	}
	return all
}

func (all implementations[I]) decode(held peek.Value) (decoded I) {
	if pointee, known := all[held.Type()]; known {
		decoded = reflect.New(pointee).Interface().(I)
		held.Into(decoded)
	} else if held.Type() != "" {
		peek.Fail("the session holds a %s, which this version of vcdebug does not know", held.Type())
	}
	return decoded
}

func (all implementations[I]) shapes() (shapes []probe.Shape) {
	for name, pointee := range all {
		shapes = append(shapes, probe.Shape{Name: name[len("*"):], Into: pointee})
	}
	return shapes
}

func detailTypes() implementations[trace.Detail] {
	return implementationsOf[trace.Detail](
		&trace.Open{}, &trace.Registration{}, &trace.Warning{}, &trace.Skip{}, &trace.ShareRound{}, &trace.QueueState{},
		&trace.Action{}, &trace.Gang{}, &trace.Task{}, &trace.Filter{}, &trace.Score{}, &trace.Choice{},
		&trace.Step{}, &trace.Statement{}, &trace.Attempt{}, &trace.JobStatus{},
	)
}

func objectTypes() implementations[cluster.Object] {
	examples := []cluster.Object{&cluster.Pod{}, &cluster.Owner{}}
	for _, info := range cluster.KnownKinds() {
		if info.Kind != cluster.KindPod {
			examples = append(examples, info.New())
		}
	}
	return implementationsOf(examples...)
}

// objectOf reads only the metadata of an operator's workload. The type of
// its spec is made at run time, so the debug information does not have it.
func objectOf(objects implementations[cluster.Object]) func(peek.Value) cluster.Object {
	described := peek.PointerName(&custom.Object{})
	return func(held peek.Value) cluster.Object {
		if held.Type() != described {
			return objects.decode(held)
		}
		head := peek.As[metav1.PartialObjectMetadata](held)
		return &cluster.Owner{TypeMeta: head.TypeMeta, ObjectMeta: head.ObjectMeta}
	}
}

func sharedSpec(held struct{ PodSpec corev1.PodSpec }) *cluster.PodSpec {
	return cluster.NewPodSpec(&held.PodSpec)
}

func wholeCluster(held struct{ Objects map[string][]cluster.Object }) *cluster.Cluster {
	var objects []cluster.Object
	for _, ofKind := range held.Objects {
		objects = append(objects, ofKind...)
	}
	return cluster.New(objects...)
}

type recorder struct {
	focus    probe.Focus
	sessions []*trace.Session
}

func (r *recorder) Probes() []probe.Probe {
	return []probe.Probe{probe.Entry(sessionEnded, probe.Always, r.ended).HoldingAll()}
}

func (r *recorder) ended(args wholeSession) { r.sessions = append(r.sessions, args.session()) }

type wholeSession struct{ Session trace.Session }

func (args *wholeSession) session() *trace.Session {
	origin := &args.Session.Origin
	origin.Unread = slices.Concat(origin.Unread, args.Session.Input.Cluster.CustomKinds())
	return &args.Session
}

func (r *recorder) Finished() int { return len(r.sessions) }

// Sessions never has half a session to return.
func (r *recorder) Sessions(string) []*trace.Session {
	if r.focus != "" {
		for _, s := range r.sessions {
			narrow(s, r.focus)
		}
	}
	return r.sessions
}
