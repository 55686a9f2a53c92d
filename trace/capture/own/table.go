// Package own reads the sessions of a running vcdebug-scheduler. That program
// holds each finished session as one value, so one stop shows all of it.
package own

import (
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

const module = "github.com/vcdebug/vcdebug"

// Table returns the probes for any build whose sessions have every field that
// this build's have.
func Table() *probe.Table {
	details, objects := detailTypes(), objectTypes()
	table := &probe.Table{
		Program:       "vcdebug-scheduler",
		Main:          module + "/cmd/vcdebug-scheduler",
		VersionSymbol: module + "/internal/version.release",
		Rules: peek.KubernetesRules(
			peek.Via(details.decode),
			peek.Via(objects.decode),
			peek.Via(sharedSpec),
			peek.Via(wholeCluster),
		),
		NewRecorder: func(focus probe.Focus) probe.Recorder { return &recorder{focus: focus} },
	}
	table.Shapes = append(details.shapes(), objects.shapes()...)
	return table
}

// implementations holds the pointer types behind an interface, by the names
// that debug information gives them.
type implementations[I any] map[string]reflect.Type

func implementationsOf[I any](examples ...I) implementations[I] {
	all := implementations[I]{}
	for _, example := range examples {
		pointee := reflect.TypeOf(example).Elem()
		all["*"+pointee.PkgPath()+"."+pointee.Name()] = pointee
	}
	return all
}

func (all implementations[I]) decode(held peek.Value) (decoded I, err error) {
	if held.Type() == "" {
		return decoded, nil
	}
	pointee, known := all[held.Type()]
	if !known {
		return decoded, fmt.Errorf("the session holds a %s, which this version of vcdebug does not know", held.Type())
	}
	pointer := reflect.New(pointee).Interface()
	return pointer.(I), held.Into(pointer)
}

func (all implementations[I]) shapes() []probe.Shape {
	var shapes []probe.Shape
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

func sharedSpec(held struct{ PodSpec corev1.PodSpec }) (*cluster.PodSpec, error) {
	return cluster.NewPodSpec(&held.PodSpec), nil
}

func wholeCluster(held struct{ Objects map[string][]cluster.Object }) (*cluster.Cluster, error) {
	var objects []cluster.Object
	for _, ofKind := range held.Objects {
		objects = append(objects, ofKind...)
	}
	return cluster.New(objects...), nil
}

type recorder struct {
	focus    probe.Focus
	sessions []*trace.Session
}

func (r *recorder) Probes() []probe.Probe {
	return []probe.Probe{probe.Entry(module+"/trace/capture/hook.SessionEnded", probe.Always, r.ended).HoldingAll()}
}

func (r *recorder) ended(args struct{ Session trace.Session }) error {
	r.sessions = append(r.sessions, &args.Session)
	return nil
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
