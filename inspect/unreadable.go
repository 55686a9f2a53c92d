package inspect

import (
	"fmt"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/intake"
	"github.com/vcdebug/vcdebug/trace"
)

// checkReadable finds a value that had to be left out of the job's own objects
// or its queue.
func (d *diagnosis) checkReadable() {
	for _, key := range [...]cluster.Key{d.w.Owner, groupKey(d.w.Group), {Kind: cluster.KindQueue, Name: d.answer.Queue}} {
		o := d.in.cluster.Get(key)
		if o == nil || intake.Fault(o) == "" {
			continue
		}
		d.doubt(kindAndName(key) + " could not be read whole")
		d.add(Cause{
			Code: NotModelled, Stage: StageModel, rank: rankUnseen, Event: NoEvent, Outlook: hopeless,
			Rule: trace.CodeNotModelled, Subject: intake.Subject(key.Kind.Name(), o), Objects: []Object{ObjectFor(key)},
			Headline: fmt.Sprintf("%s has a value that is malformed or out of range (%s)", kindAndName(key), intake.Fault(o)),
			Facts:    []string{"correct it: vcdebug-scheduler leaves the job waiting, and Volcano's own programs can stall on it"},
		})
	}
}
