package fix

import (
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

func cureTemplate(c *cluster.Cluster, job *vcbatch.Job, r *admission.Refusal) cure {
	task, spec := cluster.TaskName(job, r.Task), &job.Spec.Tasks[r.Task].Template.Spec
	editing := func(edit func(*corev1.PodSpec), format string, args ...any) cure {
		return cure{fmt.Sprintf(format, args...) + " in task " + task, func(job *vcbatch.Job) { edit(&job.Spec.Tasks[r.Task].Template.Spec) }}
	}
	container := func(spec *corev1.PodSpec) *corev1.Container {
		if r.Entry < len(spec.InitContainers) {
			return &spec.InitContainers[r.Entry]
		}
		return &spec.Containers[r.Entry-len(spec.InitContainers)]
	}
	name, value := corev1.ResourceName(r.Subject), r.Value.AsFloat64Slow()
	switch r.Rule {
	case admission.AboveLimit, admission.DeviceLimit:
		return editing(func(spec *corev1.PodSpec) { set(&container(spec).Resources.Limits, name, value) }, "set the limit of %s to %s", name, &r.Value)
	case admission.WholeUnits, admission.WholeCores:
		unit := r.Bound.AsFloat64Slow()
		whole := max(math.Ceil(value/unit), 1) * unit
		return editing(func(spec *corev1.PodSpec) {
			resources := &container(spec).Resources
			set(&resources.Requests, name, whole)
			if _, limited := resources.Limits[name]; limited {
				set(&resources.Limits, name, max(whole, valueIn(resources.Limits, name)))
			}
		}, "request %s", text.Quantity(name, whole))
	case admission.ContainerName:
		free := freeLabel(r.Subject, func(name string) bool { return admission.ContainerNamed(spec, name) != nil })
		return editing(func(spec *corev1.PodSpec) { container(spec).Name = free }, "name a container %s instead of %q", free, r.Subject)
	case admission.Toleration:
		if r.Subject != "" {
			return editing(func(spec *corev1.PodSpec) { spec.Tolerations[r.Entry].Operator = corev1.TolerationOpEqual },
				"give the toleration of %s the operator Equal", r.Subject)
		}
	case admission.PluginPort:
		return editing(func(spec *corev1.PodSpec) { spec.HostNetwork = false }, "turn off hostNetwork")
	case admission.ResourceName:
		if meant := meantDevice(c, r.Subject); meant != "" {
			return editing(func(spec *corev1.PodSpec) {
				for _, list := range []corev1.ResourceList{container(spec).Resources.Requests, container(spec).Resources.Limits} {
					if amount, found := list[name]; found {
						list[meant] = amount
						delete(list, name)
					}
				}
			}, "request %s instead of %s", meant, name)
		}
	default:
	}
	return cure{}
}

// meantDevice returns the only resource of a node that is the given one with a domain, if there is one.
func meantDevice(c *cluster.Cluster, bare string) corev1.ResourceName {
	like := sets.New[corev1.ResourceName]()
	for node := range c.Nodes().All() {
		for name := range node.Status.Allocatable {
			if _, last, found := strings.Cut(string(name), "/"); found && strings.EqualFold(last, strings.TrimSuffix(bare, "s")) {
				like.Insert(name)
			}
		}
	}
	if like.Len() != 1 {
		return ""
	}
	return like.UnsortedList()[0]
}
