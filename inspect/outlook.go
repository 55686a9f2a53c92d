package inspect

import (
	"slices"

	"github.com/vcdebug/vcdebug/inspect/survey"
)

// settleOutlook says whether waiting or more nodes would help. The causes can
// rule either out, but only a trial shows that nothing else is in the way.
func (d *diagnosis) settleOutlook() {
	a := d.answer
	a.Outlook = combinedOutlook(a.Causes)
	if d.shared.depth == depthCauses {
		return
	}
	a.Waiting, a.MoreNodes = worse(a.Waiting, MayHelp), worse(a.MoreNodes, MayHelp)
	if d.shared.depth == depthFull && d.suitsTrials() {
		d.tryWaiting()
		d.tryMoreNodes()
	}
}

// combinedOutlook says what would get the job past all its causes. Of the
// causes of one pod at the nodes, lifting any one will do.
func combinedOutlook(causes []Cause) Outlook {
	var needed []Outlook
	places := map[*survey.Tally]int{}
	for i, c := range causes {
		at, seen := places[c.Nodes]
		switch {
		case c.Stage == StageEviction || c.Stage == StageModel || c.aside && i > 0:
		case seen && c.Nodes != nil && !c.minor && !c.aside:
			needed[at] = Outlook{better(needed[at].Waiting, c.Waiting), better(needed[at].MoreNodes, c.MoreNodes)}
		case !seen || c.Nodes == nil:
			places[c.Nodes], needed = len(needed), append(needed, c.Outlook)
		}
	}
	if len(needed) == 0 {
		return Outlook{}
	}
	all := needed[0]
	for _, o := range needed[1:] {
		all = Outlook{worse(all.Waiting, o.Waiting), worse(all.MoreNodes, o.MoreNodes)}
	}
	return all
}

var prospects = []Prospect{NoHelp, "", MayHelp, Helps}

func worse(a, b Prospect) Prospect {
	return prospects[min(slices.Index(prospects, a), slices.Index(prospects, b))]
}

func better(a, b Prospect) Prospect {
	return prospects[max(slices.Index(prospects, a), slices.Index(prospects, b))]
}
