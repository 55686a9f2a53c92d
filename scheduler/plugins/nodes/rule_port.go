package nodes

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

const anyAddress = "0.0.0.0"

type hostPort struct {
	number   int32
	protocol corev1.Protocol
	address  string
}

// hostPorts yields the ports that a pod takes of its node for as long as it runs.
func hostPorts(pod *index.Pod) iter.Seq[hostPort] {
	return func(yield func(hostPort) bool) {
		for list, containers := range [...][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
			for i := range containers {
				if list > 0 && ptr.Deref(containers[i].RestartPolicy, "") != corev1.ContainerRestartPolicyAlways {
					continue
				}
				for _, p := range containers[i].Ports {
					if p.HostPort > 0 && !yield(hostPort{p.HostPort, cmp.Or(p.Protocol, corev1.ProtocolTCP), cmp.Or(p.HostIP, anyAddress)}) {
						return
					}
				}
			}
		}
	}
}

// portRule refuses the nodes on which one of a pod's host ports is taken.
type portRule struct {
	outlook session.Outlook
	// reasons has an entry for each port of the pod.
	reasons []trace.Reason
	// wanted finds those entries by port, and again by the port without its address.
	wanted map[hostPort][]int
}

func (v *view) portRule(t *session.Task) (session.Rule, *trace.Verdict) {
	r := &portRule{outlook: v.outlook, wanted: map[hostPort][]int{}}
	for port := range hostPorts(t.Pod) {
		for _, key := range [...]hostPort{port, {port.number, port.protocol, ""}} {
			r.wanted[key] = append(r.wanted[key], len(r.reasons))
		}
		subject := fmt.Sprintf("%d/%s", port.number, port.protocol)
		r.reasons = append(r.reasons, trace.Reason{Code: trace.CodeHostPort, Subject: subject, Resolvable: true})
	}
	if len(r.reasons) == 0 {
		return nil, nil
	}
	return r, nil
}

// clashes returns the wanted ports that a port in use stands in the way of.
func (r *portRule) clashes(used hostPort) []int {
	at := func(address string) []int { return r.wanted[hostPort{used.number, used.protocol, address}] }
	if used.address == anyAddress {
		return at("")
	}
	return slices.Concat(at(used.address), at(anyAddress))
}

func (r *portRule) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	var taken []int
	for pod := range r.outlook.Residents(n) {
		for port := range hostPorts(pod) {
			taken = append(taken, r.clashes(port)...)
		}
	}
	slices.Sort(taken)
	for _, at := range slices.Compact(taken) {
		reasons = append(reasons, r.reasons[at])
	}
	return reasons
}

func (r *portRule) Blame(n *session.Node) (blames []session.Blame) {
	for pod := range r.outlook.Residents(n) {
		holder := []session.Resident{{Pod: pod, Node: n}}
		for port := range hostPorts(pod) {
			for _, at := range r.clashes(port) {
				blames = append(blames, session.Blame{Reason: r.reasons[at], Pods: holder})
			}
		}
	}
	return blames
}
