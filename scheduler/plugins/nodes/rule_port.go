package nodes

import (
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// portRule refuses the nodes on which one of a pod's host ports is taken.
type portRule struct {
	outlook session.Outlook
	// reasons has an entry for each port of the pod.
	reasons []trace.Reason
	// wanted finds those entries by port, and again by the port without its address.
	wanted map[index.HostPort][]int
}

func onAddress(port index.HostPort, address string) index.HostPort {
	port.Address = address
	return port
}

func (v *view) portRule(t *session.Task) (session.Rule, *trace.Verdict) {
	r := &portRule{outlook: v.outlook, wanted: map[index.HostPort][]int{}}
	for port := range t.Pod.HostPorts() {
		for _, key := range [...]index.HostPort{port, onAddress(port, "")} {
			r.wanted[key] = append(r.wanted[key], len(r.reasons))
		}
		subject := fmt.Sprintf("%d/%s", port.Number, port.Protocol)
		r.reasons = append(r.reasons, trace.Reason{Code: trace.CodeHostPort, Subject: subject, Resolvable: true})
	}
	if len(r.reasons) == 0 {
		return nil, nil
	}
	return r, nil
}

// clashes returns the wanted ports that a port in use stands in the way of.
func (r *portRule) clashes(used index.HostPort) []int {
	if used.Address == index.AnyAddress {
		return r.wanted[onAddress(used, "")]
	}
	return slices.Concat(r.wanted[used], r.wanted[onAddress(used, index.AnyAddress)])
}

func (r *portRule) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	var taken []int
	for _, port := range r.outlook.Ports(n) {
		taken = append(taken, r.clashes(port)...)
	}
	slices.Sort(taken)
	for _, wanted := range slices.Compact(taken) {
		reasons = append(reasons, r.reasons[wanted])
	}
	return reasons
}

func (r *portRule) Blame(n *session.Node) (blames []session.Blame) {
	for pod, port := range r.outlook.Ports(n) {
		for _, wanted := range r.clashes(port) {
			blames = append(blames, session.Blame{Reason: r.reasons[wanted], Pods: []session.Resident{{Pod: pod, Node: n}}})
		}
	}
	return blames
}
