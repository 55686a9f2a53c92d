package own

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
	"github.com/vcdebug/vcdebug/trace/capture/probe"
)

// These are parts of a session. They have no names of their own, as every named type of ours is read whole.
type (
	subjects = struct {
		Events []struct {
			Kind trace.Kind
			Job  string
		}
	}
	steps = struct {
		Events   []trace.Event
		Nodes    []string
		Refusals []trace.Refusal
	}
	objects = struct {
		Input struct {
			Cluster struct{ Objects map[cluster.Kind]peek.Value }
		}
	}
	head = struct {
		ObjectMeta struct {
			Namespace, Name string
			OwnerReferences []metav1.OwnerReference
		}
	}
)

var glances = []probe.Shape{
	probe.ShapeOf[subjects](module + "/trace.Session"),
	probe.ShapeOf[steps](module + "/trace.Session"),
	probe.ShapeOf[objects](module + "/trace.Session"),
}

// A watcher reads a session's kinds and jobs, then its events, and then its
// input, each only if what it has read so far is wanted.
type watcher struct {
	wanted probe.Wanted
	seen   probe.Seen
	// isJob says of PodGroups whether they may be the wanted job's.
	isJob     map[string]bool
	promising bool
}

func (w *watcher) Seen() probe.Seen { return w.seen }

func (w *watcher) Probes() []probe.Probe {
	return []probe.Probe{
		probe.Entry(sessionEnded, probe.Always, w.look),
		probe.Entry(sessionEnded, probe.Always, func(args wholeSession) { w.wanted.Take(args.session) }).
			HoldingAll().If(func() bool { return w.promising }),
	}
}

func (w *watcher) look(args struct{ Session peek.Value }) {
	w.seen.Sessions++
	present, kinds := false, w.wanted.Kinds
	w.promising = false
	for _, e := range peek.As[subjects](args.Session).Events {
		if w.wanted.Job == "" || e.Job != "" && w.includes(args.Session, e.Job) {
			present, w.promising = true, w.promising || len(kinds) == 0 || slices.Contains(kinds, e.Kind)
		}
	}
	if present {
		w.seen.Followed++
	}
	if w.promising {
		held := peek.As[steps](args.Session)
		events := &trace.Session{Events: held.Events, Nodes: held.Nodes, Refusals: held.Refusals}
		w.promising = w.wanted.Shows(events, func(job string) bool { return w.isJob[job] })
	}
}

// includes reads the PodGroups again when it meets a new one.
func (w *watcher) includes(session peek.Value, job string) bool {
	if included, known := w.isJob[job]; known {
		return included
	}
	// Its top owner may be further up, and names what it owns after itself.
	below := w.wanted.Job + "-*"
	w.isJob = map[string]bool{job: false}
	for _, held := range peek.As[[]peek.Value](peek.As[objects](session).Input.Cluster.Objects[cluster.KindPodGroup]) {
		meta := peek.As[head](held).ObjectMeta
		group := &metav1.PartialObjectMetadata{
			ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name, OwnerReferences: meta.OwnerReferences},
		}
		w.isJob[cluster.NameOf(group)] = w.wanted.Job.Includes(group) || below.Includes(group)
	}
	return w.isJob[job]
}
