package volcano

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/capture/peek"
)

// refusalOf numbers the distinct lists of reasons in a session.
func (r *recording) refusalOf(statuses []fitStatus) trace.Fit {
	key := fmt.Sprint(statuses)
	fit, known := r.refusalAt[key]
	if !known {
		fit = trace.Fit(len(r.refusals))
		r.refusalAt[key], r.refusals = fit, append(r.refusals, nodeRefusal(statuses))
	}
	return fit
}

// filtered records the nodes that were tested. On a large cluster that is not
// all of them: the search ends when enough have passed.
func (r *recorder) filtered(results predicateResults) {
	if r.task == nil {
		return
	}
	fits := map[int32]trace.Fit{}
	for _, name := range slices.Sorted(maps.Keys(results.Refused.Nodes)) {
		if node, found := slices.BinarySearch(r.nodeNames, name); found {
			fits[int32(node)] = r.refusalOf(results.Refused.Nodes[name].Status)
		}
	}
	for _, held := range results.Passed {
		if node, found := r.nodeAt[held.Address()]; found {
			fits[node] = r.fitOn(held)
		}
	}
	if len(results.Passed) == 0 {
		r.failed[r.task.TaskRole] = r.task.pod()
	}
	r.filter, r.totals = newFilter(r.tables, fits), nil
	r.tables++
	r.add(underTask, trace.Event{Kind: trace.KindFilter, Detail: r.filter})
}

func (r *recorder) fitOn(node peek.Value) trace.Fit {
	if r.action != allocate || covers(peek.As[nodeRoom](node).Idle, r.task.InitResreq) {
		return trace.FitsIdle
	}
	return trace.FitsLater
}

func newFilter(table uint32, fits map[int32]trace.Fit) *trace.Filter {
	f := &trace.Filter{Table: table, Scope: trace.ScopeSeen, Rows: trace.Rows{Nodes: slices.Sorted(maps.Keys(fits))}}
	counts := map[trace.Fit]int32{}
	for _, node := range f.Rows.Nodes {
		f.Rows.Fits = append(f.Rows.Fits, fits[node])
		counts[fits[node]]++
	}
	f.Idle, f.Later = counts[trace.FitsIdle], counts[trace.FitsLater]
	for _, fit := range slices.Sorted(maps.Keys(counts)) {
		if fit.Refused() {
			f.Refused = append(f.Refused, trace.Tally{Refusal: fit, Nodes: counts[fit]})
		}
	}
	return f
}

// scored adds the nodes' totals to the table of the pod's last filter.
func (r *recorder) scored(results struct{ ByScore map[float64][]peek.Value }) {
	if r.filter == nil || len(results.ByScore) == 0 {
		return
	}
	r.totals = map[int32]float64{}
	for total, nodes := range results.ByScore {
		for _, held := range nodes {
			r.totals[r.nodeAt[held.Address()]] = total
		}
	}
	best := trace.FitsIdle
	if r.filter.Idle == 0 {
		best = trace.FitsLater
	}
	r.add(underTask, trace.Event{Kind: trace.KindScore, Detail: &trace.Score{Nodes: int32(len(r.totals)), Fit: best}})
	var column []float64
	for i, node := range r.filter.Rows.Nodes {
		fit := r.filter.Rows.Fits[i]
		total, scored := r.totals[node]
		if fit == best && !scored {
			r.noteMissing("scores", "where only some of the nodes that fit were scored, as with shards, the table has no scores")
			return
		}
		if !fit.Refused() {
			column = append(column, total)
		}
	}
	r.filter.Scorers, r.filter.Rows.Scores = []string{trace.TotalScorer}, column
}

// choose records the node that a filter and its scores led to.
func (r *recorder) choose(name string) {
	node, found := slices.BinarySearch(r.nodeNames, name)
	if r.filter == nil || !found {
		return
	}
	total, scored := r.totals[int32(node)]
	choice := &trace.Choice{Score: total, Unscored: !scored}
	for _, other := range r.totals {
		if other == total {
			choice.Ties++
		}
	}
	choice.Ties = max(choice.Ties, 1)
	r.add(underTask, trace.Event{Kind: trace.KindChoice, Node: name, Detail: choice})
	r.filter = nil
}

// nodeRules maps the words in which Volcano and the Kubernetes plugins within
// it refuse a node. They name no taint, port or topology key.
var nodeRules = map[string]trace.Reason{
	"node(s) pod number exceeded":                                                   {Code: trace.CodeTooManyPods},
	"node(s) were unschedulable":                                                    {Code: trace.CodeCordoned},
	"node(s) didn't match Pod's node affinity/selector":                             {Code: trace.CodeNodeSelector},
	"node(s) had untolerated taint(s)":                                              {Code: trace.CodeTaint},
	"node(s) didn't have free ports for the requested pod ports":                    {Code: trace.CodeHostPort},
	"node(s) didn't match pod affinity rules":                                       {Code: trace.CodePodAffinity},
	"node(s) didn't match pod anti-affinity rules":                                  {Code: trace.CodePodAntiAffinity},
	"node(s) didn't satisfy existing pods anti-affinity rules":                      {Code: trace.CodeOthersAntiAffinity},
	"node(s) didn't match pod topology spread constraints":                          {Code: trace.CodeTopologySpread},
	"node(s) didn't match pod topology spread constraints (missing required label)": {Code: trace.CodeTopologyLabelMissing},
	"node(s) exceed max volume count":                                               {Code: trace.CodeVolumeCount},
	"node(s) had no available volume zone":                                          {Code: trace.CodeVolumeZone},
	"node(s) didn't match PersistentVolume's node affinity":                         {Code: trace.CodeVolumeAffinity},
	"node(s) had volume node affinity conflict":                                     {Code: trace.CodeVolumeAffinity},
	"node(s) didn't find available persistent volumes to bind":                      {Code: trace.CodeNoVolumeToBind},
	"node(s) had no available disk":                                                 {Code: trace.CodeDiskConflict},

	"node group affinity not specified":                    {Code: trace.CodeNodeGroup, Plugin: "nodegroup"},
	"node group label not found":                           {Code: trace.CodeNodeGroup, Plugin: "nodegroup"},
	"node does not satisfy the node group affinity":        {Code: trace.CodeNodeGroup, Plugin: "nodegroup"},
	"the CPU load of the node exceeds the upper limit.":    {Code: trace.CodeNodeLoad, Plugin: "usage", Subject: "cpu"},
	"the memory load of the node exceeds the upper limit.": {Code: trace.CodeNodeLoad, Plugin: "usage", Subject: "memory"},
}

func nodeRefusal(statuses []fitStatus) trace.Refusal {
	var refusal trace.Refusal
	for _, status := range statuses {
		if status.Code == 0 {
			continue
		}
		reason, known := nodeRules[status.Reason]
		resource, insufficient := strings.CutPrefix(status.Reason, "Insufficient ")
		switch {
		case insufficient && status.Plugin == "":
			reason = trace.Reason{Code: trace.CodeInsufficient, Subject: resource}
		case !known:
			reason = trace.Reason{Code: trace.CodeUnreadable, Plugin: status.Plugin, Subject: status.Reason}
		case reason.Plugin == "":
			reason.Plugin = "predicates"
		}
		reason.Resolvable = status.Code != unresolvable
		refusal = append(refusal, reason)
	}
	return refusal
}

var claimMissing = regexp.MustCompile(`persistentvolumeclaim "([^"]+)" not found`)

// podRefusal reads the words in which a pod is refused before any node is tested.
func podRefusal(message string) (code trace.Code, subject string) {
	if match := claimMissing.FindStringSubmatch(message); match != nil {
		return trace.CodeClaimMissing, match[1]
	}
	if strings.Contains(message, "pod has unbound immediate PersistentVolumeClaims") {
		return trace.CodeClaimUnbound, ""
	}
	return trace.CodeUnreadable, message
}
