package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func goldenExport() *Export {
	log := must(trace.OpenLog("../../fixtures/golden/trace-v1"))
	return &Export{History: log, List: trace.NewList(log, cluster.Origin{}, trace.Range{}), Tables: true}
}

func TestEveryLineOfAnExportIsJSON(t *testing.T) {
	var out bytes.Buffer
	export, counts := goldenExport(), map[string]int{}
	if err := export.WriteLines(&out); err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(out.Bytes()) {
		var object struct{ Type string }
		if err := json.Unmarshal(line, &object); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		counts[object.Type]++
	}
	for _, s := range export.List.Sessions {
		counts["event"] -= s.Events
	}
	if counts["session"] != 11 || counts["result"] != 7 || counts["note"] != 6 || counts["event"] != 0 {
		t.Errorf("lines by type, less the events expected: %v", counts)
	}
}

// full sets the strings and lists of v, and makes its floats infinite.
func full(v reflect.Value) {
	switch {
	case v.CanUint():
		v.SetUint(1)
	case v.CanFloat():
		v.SetFloat(math.Inf(1))
	case v.Kind() == reflect.String:
		v.SetString("x")
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		full(v.Index(0))
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		full(v.Elem())
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			full(field)
		}
	}
}

func filled[T any]() *T {
	value := new(T)
	full(reflect.ValueOf(value).Elem())
	return value
}

// Scripts rely on these keys. A new field adds one; none is ever renamed.
func TestTheKeysOfEveryDetail(t *testing.T) {
	const gang = `{"minimum":0,"ready":0,"pipelined":0,"pending":0,"bestEffort":0,"total":0}`
	const reasons = `"reasons":[{"plugin":"x","code":"x","subject":"x","resolvable":false}]`
	table := filled[trace.Filter]()
	table.Rows.Nodes, table.Rows.Fits = []int32{0, 1}, []trace.Fit{trace.FitsLater, 0}
	for detail, want := range map[trace.Detail]string{
		filled[trace.Open]():         `{"actions":["x"],"nodes":0,"queues":0,"jobs":0,"total":{"x":null}}`,
		filled[trace.Registration](): `{"plugin":"x","tier":1,"points":["QueueOrder"]}`,
		filled[trace.Warning]():      `{"code":"x","subject":"x","message":"x"}`,
		filled[trace.Skip]():         `{"code":"x","subject":"x"}`,
		filled[trace.ShareRound](): `{"round":0,"remaining":{"x":null},"weights":0,` +
			`"grants":[{"queue":"x","weight":0,"offered":{"x":null},"deserved":{"x":null},"satisfied":false}]}`,
		filled[trace.QueueState](): `{"plugin":"x","parent":"x","jobs":0,"share":null,"allocated":{"x":null},"request":{"x":null},` +
			`"reserved":{"x":null},"elastic":{"x":null},"guarantee":{"x":null},"deserved":{"x":null},"limit":{"x":null},"overused":false}`,
		filled[trace.Action]():    `{"name":"x"}`,
		filled[trace.Gang]():      gang,
		filled[trace.Task]():      `{"role":"x","request":{"x":null}}`,
		filled[trace.Score]():     `{"nodes":0,"fit":"refused"}`,
		filled[trace.Choice]():    `{"score":null,"ties":0,"unscored":false,"volcano":{"node":"x","own":"x","lead":null}}`,
		filled[trace.Step]():      `{"request":{"x":null},"share":null,"for":"x"}`,
		filled[trace.Statement](): `{"operations":[{"kind":"open","pod":"x","node":"x"}]}`,
		filled[trace.Attempt](): `{"code":"x","tier":1,` +
			`"candidates":[{"pod":"x","job":"x","offered":false,"vetoes":[{"plugin":"x","code":"x"}]}],"others":0}`,
		filled[trace.JobStatus](): `{"was":"x","phase":"x","gang":` + gang + `}`,
		table: `{"scope":"best","idle":0,"later":0,"refused":[{"nodes":0,` + reasons + `}],"scorers":["x"],"rows":[` +
			`{"node":"a","fit":"later","scores":[null],"scripts":[{"script":"x","result":0,"error":"x","console":["x"]}]},` +
			`{"node":"b","fit":"refused",` + reasons + `}]}`,
	} {
		s := &trace.Session{Events: []trace.Event{{Detail: detail}}, Nodes: []string{"a", "b"}, Refusals: *filled[[]trace.Refusal]()}
		got := must(json.Marshal(detailOf(s, 0, true)))
		if string(got) != want {
			t.Errorf("%T:\n got %s\nwant %s", detail, got, want)
		}
		var members map[string]any
		fields := reflect.TypeOf(detail).Elem().NumField()
		if err := json.Unmarshal(got, &members); err != nil || len(members) != fields && detail != table {
			t.Errorf("%T has %d fields, of which %d are exported; %v", detail, fields, len(members), err)
		}
	}
}

func TestAStandInHasEveryField(t *testing.T) {
	for _, pair := range [][2]any{{trace.Limit{}, limit{}}, {trace.Grant{}, grant{}}} {
		if reflect.TypeOf(pair[0]).NumField() != reflect.TypeOf(pair[1]).NumField() {
			t.Errorf("%T has other fields than %T", pair[1], pair[0])
		}
	}
}

func TestTheKeysOfEveryLine(t *testing.T) {
	event := filled[trace.Event]()
	event.Kind = trace.KindClose
	s := &trace.Session{Events: []trace.Event{{Kind: trace.KindClose}, *event}}
	var out strings.Builder
	l := &lines{stream{to: &out}}
	l.session(s, trace.Summary{ID: 1}, Events(s, []int{1}, false), []trace.Result{
		{Session: 1, Kind: trace.KindEvict, Pod: "x", Node: "x", Error: "<\u202e>"},
	})
	l.note(trace.Note{Kind: trace.NoteGap, Subject: "x", Text: "x"})
	const never = `"time":"0001-01-01T00:00:00Z"`
	want := `{"type":"session","session":1,"summary":{"id":1,` + never + `,"nanoseconds":0,"events":0,"binds":0,"evictions":0,` +
		`"failed":0,"waiting":0,"changed":0,"repeats":false,"abridged":false}}
{"type":"event","session":1,"index":1,"parent":0,"depth":1,"kind":"close","text":"close","point":"QueueOrder","outcome":"permit",` +
		`"queue":"x","job":"x","pod":"x","node":"x","verdicts":[{"plugin":"x","tier":1,"outcome":"permit","code":"x","subject":"x",` +
		`"limits":[{"resource":"x","wanted":null,"held":null,"reserved":null,"elastic":null,"bound":null,"basis":"x"}]}]}
{"type":"result","session":1,"kind":"evict","pod":"x","node":"x",` + never + `,"error":"<\u202e>"}
{"type":"note","kind":"gap",` + never + `,"subject":"x","text":"x","after":0,"missing":0}
`
	if out.String() != want {
		t.Errorf("got:\n%swant:\n%s", &out, want)
	}
}

func TestALaterKindOfResultMarksTheExport(t *testing.T) {
	dir := t.TempDir()
	w := must(trace.NewWriter(dir, trace.WriterOptions{}))
	err := errors.Join(w.Append(new(trace.Session)), w.AppendResults(trace.Result{Session: 1, Kind: trace.KindJobStatus + 50}), w.Close())
	log := must(trace.OpenLog(dir))
	export := Export{History: log, List: trace.NewList(log, cluster.Origin{}, trace.Range{})}
	if err := errors.Join(err, export.WriteLines(io.Discard)); err != nil || !export.Skipped {
		t.Errorf("skipped: %t; %v", export.Skipped, err)
	}
}
