package inspect_test

import (
	"testing"

	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/trace"
)

func TestAVisitToAnEmptiedQueueIsNoDeparture(t *testing.T) {
	log, err := trace.OpenLog("derive/testdata/stock")
	if err != nil {
		t.Fatal(err)
	}
	captured, err := log.Session(1)
	if err != nil {
		t.Fatal(err)
	}
	in, err := inspect.New(captured, inspect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var visits []int
	for i, e := range captured.Events {
		if e.Kind == trace.KindQueue {
			visits = append(visits, i)
		}
	}
	if lines, err := in.Lines(visits, 0); err != nil || len(lines) != len(visits)-1 {
		t.Errorf("got %d lines for %d visits, and %v; want all but the last", len(lines), len(visits), err)
	}
	if line, err := in.LineAt(visits[len(visits)-1]); err == nil {
		t.Errorf("the last visit has the line %+v", line)
	}
}
