package admission

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/cluster/intake"
)

// podSpec holds a pod to the API server's rules on the fields that an input keeps.
// Negative amounts and misspelt operators and effects do not get this far: the reader refuses them.
func (r review) podSpec(spec *corev1.PodSpec) {
	if len(spec.Containers) == 0 {
		r.in("containers").refuse(NoContainers, "", "a pod needs a container")
	}
	names := sets.New[string]()
	for i, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		in := r.container(spec, i)
		switch name := container.Name; {
		case name == "" && container.Image == "": // A sketch, with only what scheduling reads.
		case !isLabel(name):
			in.in("name").refuse(ContainerName, name, "the container name %q %s", name, aLabel)
		case names.Has(name):
			in.in("name").refuse(ContainerName, name, "two containers are named %s", name)
		case container.Image == "":
			in.in("image").refuse(NoImage, name, "container %s has no image", name)
		}
		names.Insert(container.Name)
		in.in("resources").resources(&container)
	}
	r.hostPorts(spec)
	r.oneOf("restartPolicy", string(spec.RestartPolicy), "Always", "OnFailure", "Never")
	r.name("priorityClassName", spec.PriorityClassName)
	r.placement(spec)
}

// template is podSpec for a template, whose labels become the pods'.
func (r review) template(template *corev1.PodTemplateSpec) {
	r.in("metadata.labels").labels(template.Labels)
	r.in("spec").podSpec(&template.Spec)
}

// container returns the review of a pod's i-th container, counting init containers first.
func (r review) container(spec *corev1.PodSpec, i int) review {
	if i < len(spec.InitContainers) {
		return r.at("initContainers", i)
	}
	r = r.at("containers", i-len(spec.InitContainers))
	r.place.Entry = i
	return r
}

// plainResources are those without a domain that a container may request, besides huge pages.
var plainResources = []string{"cpu", "memory", "ephemeral-storage"}

// PageSize returns the bytes in a page of a resource such as hugepages-1Gi, or
// 0 if it is no kind of huge page.
func PageSize(name corev1.ResourceName) int64 {
	_, size, _ := strings.Cut(string(name), corev1.ResourceHugePagesPrefix)
	page, _ := intake.ParseQuantity(size) // Any other name gives 0.
	return max(page.Value(), 0)
}

func (r review) resources(c *corev1.Container) {
	stated := corev1.ResourceList{}
	maps.Copy(stated, c.Resources.Limits)
	maps.Copy(stated, c.Resources.Requests)
	states := func(name corev1.ResourceName) bool { _, found := stated[name]; return found }
	who := strings.TrimSpace("container " + c.Name)
	for _, name := range slices.Sorted(maps.Keys(stated)) {
		request, page := stated[name], PageSize(name)
		limit, limited := c.Resources.Limits[name]
		// Only Kubernetes' own resources can be overcommitted, and not its huge pages.
		switch device := IsExtended(name); {
		case !strings.Contains(string(name), "/") && page == 0 && !slices.Contains(plainResources, string(name)):
			r.refuse(ResourceName, string(name), "%s requests %q, which is neither a resource of Kubernetes' own nor has a domain", who, name)
		case page > 0 && !states(corev1.ResourceCPU) && !states(corev1.ResourceMemory):
			r.refuse(PagesAlone, string(name), "%s requests %s, which needs cpu or memory beside it", who, name)
		case (device || page > 0) && !limited:
			r.refuseAmount(DeviceLimit, name, request, limit, "%[4]s requests %[1]s %[3]s without a limit, which must equal the request", who)
		case (device || page > 0) && request.Cmp(limit) != 0:
			r.refuseAmount(DeviceLimit, name, request, limit, "%[4]s requests %[1]s %[3]s with a limit of %[2]s, and the two must be equal", who)
		case limited && request.Cmp(limit) > 0:
			r.refuseAmount(AboveLimit, name, request, limit, "%[4]s requests %[1]s %[3]s, above its limit of %[2]s", who)
		case page > 0 && request.Value()%page != 0:
			r.refuseAmount(WholeUnits, name, request, *resource.NewQuantity(page, resource.BinarySI),
				"%[4]s requests %[1]s %[3]s, which is not a whole number of pages", who)
		case device && request.MilliValue()%1000 != 0:
			r.refuseAmount(WholeUnits, name, request, resource.MustParse("1"), "%[4]s requests %[1]s %[3]s, which is not a whole number", who)
		}
	}
}

// hostPorts leaves out init containers, which run one at a time.
func (r review) hostPorts(spec *corev1.PodSpec) {
	holders := map[corev1.ContainerPort]string{}
	for i, container := range spec.Containers {
		in := r.container(spec, len(spec.InitContainers)+i).in("ports")
		for _, port := range container.Ports {
			held := corev1.ContainerPort{HostIP: port.HostIP, HostPort: port.HostPort, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)}
			if spec.HostNetwork {
				held.HostPort = cmp.Or(held.HostPort, port.ContainerPort)
			}
			subject := fmt.Sprint(held.HostPort)
			switch holder, taken := holders[held]; {
			case held.HostPort == 0:
			case spec.HostNetwork && held.HostPort != port.ContainerPort:
				in.refuseCount(HostPort, subject, held.HostPort, port.ContainerPort, "under hostNetwork, hostPort %d must equal its containerPort %d")
			case taken:
				in.refuse(HostPort, subject, "containers %s and %s both take the host port %s", holder, container.Name, subject)
			}
			holders[held] = container.Name
		}
	}
}
