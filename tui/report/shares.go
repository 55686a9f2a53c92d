package report

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// shares writes the queues' notable shares, as they are and as changed.
func (p *page) shares(title string, shares rerun.Shares) {
	const maxQueues = 8
	queues := lists.Filter(shares.Queues, func(q rerun.QueueDiff) bool { return len(q.Notable) > 0 })
	if len(queues) == 0 && shares.Asked {
		p.block()
		p.line("No queue's share differs.")
	}
	t := Table{Indent: "  ", Header: []string{"QUEUE", "RESOURCE", "DESERVED", "LIMIT", "HELD"}}
	plugins := ""
	for _, q := range shown(p, queues, maxQueues) {
		before, after := cmp.Or(q.Before, new(rerun.Share)), cmp.Or(q.After, new(rerun.Share))
		if q.Before != nil && q.After != nil && before.Plugin != after.Plugin {
			plugins = ", by " + fromTo(cmp.Or(before.Plugin, "no plugin"), cmp.Or(after.Plugin, "no plugin"))
		}
		queue := q.Queue
		for _, name := range q.Notable {
			addRow(&t, queue, string(name), amountChange(name, before.Deserved, after.Deserved, "-"),
				amountChange(name, before.Limit, after.Limit, "-"), amountChange(name, before.Allocated, after.Allocated, "0"))
			queue = ""
		}
	}
	p.section(title+plugins, &t)
	p.more("  ", len(queues), maxQueues)
}

func amountChange(name corev1.ResourceName, before, after map[corev1.ResourceName]float64, absent string) string {
	word := func(amounts map[corev1.ResourceName]float64) string {
		if value, listed := amounts[name]; listed {
			return text.Amount(name, value)
		}
		return absent
	}
	return fromTo(word(before), word(after))
}

func fromTo(before, after string) string {
	if before == after {
		return before
	}
	return before + " → " + after
}
