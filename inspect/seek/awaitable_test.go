package seek

import (
	"fmt"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/trace"
)

func TestWhatACaptureCannotWaitFor(t *testing.T) {
	for terms, want := range map[string][2]string{
		"job=late commit": {}, "plugin=proportion reject": {}, "code=Taint": {}, "attempt": {}, "choice score<10": {},
		"plugin=nosuch":        {"there is no plugin", "there is no plugin"},
		"differed":             {"no comparisons", "no comparisons"},
		"share-round":          {"", "the rounds"},
		"JobOrder":             {"", "JobOrder"},
		"plugin=binpack score": {"", "which plugin"},
		"attempt reject":       {"", "that fail"},
		"code=GangMinimum":     {"", "the rule GangMinimum"},
	} {
		b, err := ParseBreakpoint(terms)
		if err != nil {
			t.Fatal(err)
		}
		for i, codes := range [][]trace.Code{nil, {trace.CodeTaint}} {
			if err := b.Awaitable(codes); (err == nil) != (want[i] == "") || !strings.Contains(fmt.Sprint(err), want[i]) {
				t.Errorf("%s, with the codes %v: got %v, want %q", terms, codes, err, want[i])
			}
		}
	}
}
