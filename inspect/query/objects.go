package query

import (
	"cmp"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/taskstatus"
)

// A view is an object of the input, by name, together with the session's figures for it.
type (
	podView   string
	taskView  string
	jobView   string
	queueView string
	nodeView  string
	// otherView is of a kind that has no figures.
	otherView cluster.Key
)

var (
	viewNames = map[cluster.Kind]string{cluster.KindPod: "pod", cluster.KindPodGroup: "job", cluster.KindQueue: "queue", cluster.KindNode: "node"}
	ownerType = reflect.TypeFor[cluster.Owner]()
)

func viewOf(key cluster.Key) reflect.Value {
	switch name := qualified(key); key.Kind {
	case cluster.KindPod:
		return reflect.ValueOf(podView(name))
	case cluster.KindPodGroup:
		return reflect.ValueOf(jobView(name))
	case cluster.KindQueue:
		return reflect.ValueOf(queueView(name))
	case cluster.KindNode:
		return reflect.ValueOf(nodeView(name))
	}
	return reflect.ValueOf(otherView(key))
}

func (podView) kind() cluster.Kind   { return cluster.KindPod }
func (taskView) kind() cluster.Kind  { return cluster.KindPod }
func (jobView) kind() cluster.Kind   { return cluster.KindPodGroup }
func (queueView) kind() cluster.Kind { return cluster.KindQueue }
func (nodeView) kind() cluster.Kind  { return cluster.KindNode }

func (podView) fields() []field { return viewFields[podView, podFigures, *corev1.Pod]("pod") }
func (jobView) fields() []field {
	return viewFields[jobView, jobFigures, *vcscheduling.PodGroup]("podGroup")
}
func (queueView) fields() []field {
	return viewFields[queueView, queueFigures, *vcscheduling.Queue]("queue")
}
func (nodeView) fields() []field { return viewFields[nodeView, nodeFigures, *corev1.Node]("node") }

func (otherView) fields() []field {
	key := func(o otherView) cluster.Key { return cluster.Key(o) }
	return append(identity(key), served[otherView, cluster.Object]("object", key).asInline().lengthy())
}

// A task is Volcano's word for a pod within a session.
func (taskView) fields() []field {
	return []field{
		fact("name", func(_ *frame, t taskView) string { return string(t) }),
		figure("status", func(f *frame, t taskView) (taskstatus.Status, error) { return podFigures(t).status(f) }),
		fact("figures", func(_ *frame, t taskView) placement { return placement(t) }).asInline(),
		served[taskView, *corev1.Pod]("pod", keyOf).lengthy(),
	}
}

type view interface {
	~string
	kind() cluster.Kind
}

func keyOf[View view](v View) cluster.Key { return v.kind().Named(string(v)) }

// viewFields declares those of an object with figures. Volcano's structures hold the object under the name held.
func viewFields[View view, Figures ~string, API cluster.Object](held string) []field {
	return append(identity(keyOf[View]),
		fact("figures", func(_ *frame, v View) Figures { return Figures(v) }).promote(),
		served[View, API](held, keyOf).asInline().lengthy(),
	)
}

func identity[View any](key func(View) cluster.Key) []field {
	return []field{
		fact("name", func(_ *frame, v View) string { return qualified(key(v)) }).hide(),
		figure("apiVersion", func(f *frame, v View) (string, error) {
			o, err := f.object(key(v))
			if err != nil {
				return "", err
			}
			return cluster.APIVersionOf(o), nil
		}).lengthy(),
		fact("kind", func(_ *frame, v View) string { return key(v).Kind.Name() }).lengthy(),
	}
}

// served declares the object itself, with the texts cut that a snapshot would not hold either.
func served[View any, API cluster.Object](name string, key func(View) cluster.Key) field {
	return figure(name, func(f *frame, v View) (none API, _ error) {
		o, err := f.object(key(v))
		if err != nil {
			return none, err
		}
		return asServed(cluster.Shareable(o)).(API), nil
	})
}

func (s *Scope) object(key cluster.Key) (cluster.Object, error) {
	if o := s.session.Input.Cluster.Get(key); o != nil {
		return o, nil
	}
	return nil, cmp.Or(s.unread(key.Kind), absent("the session's input has no %s", key))
}

func qualified(key cluster.Key) string {
	if key.Namespace == "" {
		return key.Name
	}
	return key.Namespace + "/" + key.Name
}
