package export

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// A jsonWriter writes events as JSON. The standard encoder refuses the
// infinities in their limits, and would give indexes in place of names.
type jsonWriter struct {
	bytes []byte
	// filled is set once the open object or array has a member.
	filled bool
	err    error
}

func (w *jsonWriter) begin(bracket byte) { w.bytes, w.filled = append(w.bytes, bracket), false }
func (w *jsonWriter) end(bracket byte)   { w.bytes, w.filled = append(w.bytes, bracket), true }

func (w *jsonWriter) separate() {
	if w.filled {
		w.bytes = append(w.bytes, ',')
	}
	w.filled = true
}

func (w *jsonWriter) key(name string) {
	w.separate()
	w.string(name)
	w.bytes = append(w.bytes, ':')
}

func (w *jsonWriter) string(s string) {
	if strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		w.standard(s)
		return
	}
	w.bytes = append(append(append(w.bytes, '"'), s...), '"')
}

func (w *jsonWriter) standard(value any) {
	encoded, err := json.Marshal(value)
	w.bytes, w.err = append(w.bytes, text.SafeJSON(encoded)...), cmp.Or(w.err, err)
}

// field writes a member whose value has a JSON form of its own.
func (w *jsonWriter) field(name string, value any) {
	w.key(name)
	w.standard(value)
}

// member writes a member, unless its value is empty.
func (w *jsonWriter) member(name string, value any) { w.reflectMember(name, reflect.ValueOf(value)) }

func (w *jsonWriter) reflectMember(name string, v reflect.Value) {
	if k := v.Kind(); k == reflect.Invalid || (k == reflect.String || k == reflect.Slice) && v.Len() == 0 {
		return
	}
	w.key(name)
	w.value(v)
}

// plain writes a value of the trace package: fields by their names, kinds and
// outcomes in words, resources as an object, and no limit as null.
func (w *jsonWriter) plain(value any) { w.value(reflect.ValueOf(value)) }

func (w *jsonWriter) value(v reflect.Value) {
	if w.special(v.Interface()) {
		return
	}
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Struct:
		w.begin('{')
		w.fields(v)
		w.end('}')
	case reflect.Slice:
		w.begin('[')
		for i := range v.Len() {
			w.separate()
			w.value(v.Index(i))
		}
		w.end(']')
	case reflect.String:
		w.string(v.String())
	default:
		w.bytes = fmt.Append(w.bytes, v.Interface())
	}
}

func (w *jsonWriter) fields(v reflect.Value) {
	for i := range v.NumField() {
		name := v.Type().Field(i).Name
		w.reflectMember(strings.ToLower(name[:1])+name[1:], v.Field(i))
	}
}

func (w *jsonWriter) special(value any) bool {
	switch value := value.(type) {
	case float64:
		w.number(value)
	case cluster.Resources:
		w.begin('{')
		for _, amount := range value {
			w.key(string(amount.Name))
			w.number(amount.Value)
		}
		w.end('}')
	case time.Time:
		w.standard(value)
	case trace.Fit:
		w.string(fitName(value))
	case fmt.Stringer:
		w.string(value.String())
	default:
		return false
	}
	return true
}

func (w *jsonWriter) number(value float64) {
	if math.IsInf(value, 0) || math.IsNaN(value) {
		w.bytes = append(w.bytes, "null"...)
		return
	}
	w.bytes = strconv.AppendFloat(w.bytes, value, 'f', -1, 64)
}

func fitName(fit trace.Fit) string {
	switch fit {
	case trace.FitsIdle:
		return "idle"
	case trace.FitsLater:
		return "later"
	default:
		return "refused"
	}
}

// parentsOf returns the index of each event's parent, or -1.
func parentsOf(s *trace.Session) []int {
	parents := make([]int, len(s.Events))
	for i := range s.Events {
		parent := i - 1
		for parent >= 0 && s.Events[parent].Depth >= s.Events[i].Depth {
			parent = parents[parent]
		}
		parents[i] = parent
	}
	return parents
}

// event writes the members of event i.
func (w *jsonWriter) event(s *trace.Session, i, parent int, tables bool) {
	e := &s.Events[i]
	w.member("index", i)
	if parent >= 0 {
		w.member("parent", parent)
	}
	w.member("depth", e.Depth)
	w.member("kind", e.Kind.String())
	w.member("text", narrate.Event(s, i))
	w.member("point", e.Point.String())
	w.member("outcome", e.Outcome.String())
	w.member("queue", e.Queue)
	w.member("job", e.Job)
	w.member("pod", e.Pod)
	w.member("node", e.Node)
	w.member("verdicts", e.Verdicts)
	if f, ok := e.Detail.(*trace.Filter); ok {
		w.member("detail", filterOf(s, i, f, tables))
	} else {
		w.member("detail", e.Detail)
	}
}

// A filter is a [trace.Filter] with names in place of indexes.
type filter struct {
	Scope       string
	Idle, Later int32
	Refused     []tally
	Scorers     []string
	Rows        []row
}

type tally struct {
	Nodes   int32
	Reasons trace.Refusal
}

type row struct {
	Node    string
	Fit     trace.Fit
	Reasons trace.Refusal
	Scores  []float64
	Scripts []script
}

type script struct {
	Script  string
	Result  int32
	Error   string
	Console []string
}

var scopeNames = map[trace.Scope]string{
	trace.ScopeChanged: "all", trace.ScopeBest: "best", trace.ScopeNominated: "nominated", trace.ScopeSeen: "seen",
}

func filterOf(s *trace.Session, i int, f *trace.Filter, tables bool) filter {
	named := filter{Scope: scopeNames[f.Scope], Idle: f.Idle, Later: f.Later}
	for _, t := range f.Refused {
		named.Refused = append(named.Refused, tally{t.Nodes, s.Refusals[t.Refusal]})
	}
	if !tables {
		return named
	}
	named.Scorers = f.Scorers
	for _, r := range s.Table(i).Rows {
		one := row{Node: r.Node, Fit: r.Fit, Reasons: r.Refusal, Scores: r.Scores}
		for _, run := range r.Scripts {
			one.Scripts = append(one.Scripts, script{run.Script, run.Result, run.Error, run.Console})
		}
		named.Rows = append(named.Rows, one)
	}
	return named
}
