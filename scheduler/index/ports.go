package index

import (
	"cmp"
	"iter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// AnyAddress is the address of a host port that names none.
const AnyAddress = "0.0.0.0"

// HostPort is a port of a node.
type HostPort struct {
	Number   int32
	Protocol corev1.Protocol
	Address  string
}

// HostPorts yields the ports that p takes of its node for as long as it runs.
func (p *Pod) HostPorts() iter.Seq[HostPort] {
	return func(yield func(HostPort) bool) {
		for list, containers := range [...][]corev1.Container{p.Spec.Containers, p.Spec.InitContainers} {
			for i := range containers {
				if list > 0 && ptr.Deref(containers[i].RestartPolicy, "") != corev1.ContainerRestartPolicyAlways {
					continue
				}
				for _, port := range containers[i].Ports {
					if port.HostPort > 0 && !yield(HostPort{port.HostPort, cmp.Or(port.Protocol, corev1.ProtocolTCP), cmp.Or(port.HostIP, AnyAddress)}) {
						return
					}
				}
			}
		}
	}
}
