package volcano

import (
	"reflect"
	"testing"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

func TestARefusalWhoseFiguresCannotBeReadSaysSo(t *testing.T) {
	r := &recorder{recording: recording{view: &view{}, voters: map[trace.Point][]voter{trace.PointEnqueueable: {{plugin: overcommit}}}}}
	peek.NewDecoder(nil, nil, peek.Rules{}).Decode(peek.Undescribed, nil, reflect.ValueOf(&r.limiters.overcommit).Elem())
	r.put(underTurn, trace.PointEnqueueable, nil)
	if peek.Try(func() { r.answer(struct{ Yes bool }{false}) }) == nil {
		t.Fatal("the figures were read")
	}
	if got := r.events[0].Verdicts[0]; got.Outcome != trace.Reject || got.Code != trace.CodeUnreadable {
		t.Errorf("got %+v", got)
	}
}
