package rerun

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster/redact"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/trace"
)

// renameEvents returns a session of s's events alone, under the aliases of a series.
func renameEvents(s *trace.Session, series *redact.Series) *trace.Session {
	r := renamer{series, scheduler.Features()}
	renamed := &trace.Session{
		Events: s.Events, Refusals: s.Refusals, Nodes: lists.Map(s.Nodes, series.Node), Abridged: s.Abridged, RowLimit: s.RowLimit,
		Comparisons: s.Comparisons,
	}
	r.walk(reflect.ValueOf(&renamed.Events).Elem(), r.Text)
	r.walk(reflect.ValueOf(&renamed.Refusals).Elem(), r.Text)
	r.walk(reflect.ValueOf(&renamed.Comparisons).Elem(), r.Text)
	for i, e := range s.Events {
		// What a capture lacks is named in our own words, which readers go by.
		if w, ok := e.Detail.(*trace.Warning); ok && w.Code == trace.CodeUnreadable {
			renamed.Events[i].Detail = &trace.Warning{Code: w.Code, Subject: w.Subject, Message: "the capture does not show " + w.Subject}
		}
	}
	return renamed
}

type renamer struct {
	*redact.Series
	features config.Features
}

// walk copies what it changes. A string counts as any text unless its field is
// known to hold less, so a field that is added to an event cannot leak.
func (r renamer) walk(v reflect.Value, replace func(string) string) {
	if v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.String:
		switch v.Type() {
		case reflect.TypeFor[string]():
			v.SetString(replace(v.String()))
		case reflect.TypeFor[corev1.ResourceName]():
			v.SetString(r.Resource(v.String()))
		}
	case reflect.Interface: // Every detail is a pointer.
		copied := reflect.New(v.Elem().Type().Elem())
		copied.Elem().Set(v.Elem().Elem())
		r.walk(copied.Elem(), replace)
		v.Set(copied)
	case reflect.Pointer:
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		r.walk(copied.Elem(), replace)
		v.Set(copied)
	case reflect.Slice:
		if v.Len() == 0 || v.Index(0).CanInt() || v.Index(0).CanFloat() {
			return
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			r.walk(v.Index(i), replace)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			r.walk(value, r.forField(field.Name))
		}
	}
}

func (r renamer) forField(name string) func(string) string {
	switch name {
	case "Queue", "Parent", "Job", "Pod", "For", "Role":
		return r.Name
	case "Node", "Own":
		return r.Node
	case "Plugin", "Scorers", "Actions", "Name":
		return r.feature
	case "Text":
		return r.Sentence
	}
	return r.Text
}

// feature keeps the name of one of Volcano's plugins or actions, and of a part of its score.
func (r renamer) feature(name string) string {
	plugin, _, _ := strings.Cut(name, "/")
	if name == trace.TotalScorer || slices.ContainsFunc(r.features, func(f config.Feature) bool { return f.Name == plugin }) {
		return name
	}
	return r.Name(name)
}
