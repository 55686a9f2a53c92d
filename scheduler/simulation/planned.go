package simulation

import (
	"cmp"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// Planned is all that comes of an operator's workload, also by way of the workloads that its operator makes.
type Planned struct {
	operators.Plan
	// groups holds the PodGroups by name, and the first also under "".
	groups   map[string]*vcscheduling.PodGroup
	podCount int
	later    func() []batch
	batches  []batch
	pass     *pass
	owner    *custom.Object
}

// A batch is the pods of one template.
type batch struct {
	template *corev1.PodTemplateSpec
	size     int32
	name     func(index int32) string
	// later is set if they are made only once other pods have got somewhere.
	later bool
}

// PlanFor returns what comes of o, as its operator runs in their cluster. It must not be changed.
func (c *Controllers) PlanFor(o *custom.Object) *Planned {
	return remembered(&c.plans, o, func() *Planned {
		first := c.firstPass(c.input)
		p := &Planned{Plan: first.planFor(o), pass: first, owner: o, groups: map[string]*vcscheduling.PodGroup{}}
		p.add(p.Plan, false)
		p.later = sync.OnceValue(p.distinctLater)
		for _, b := range p.batches {
			p.podCount += int(max(b.size, 0))
		}
		return p
	})
}

// remembered returns what a map has for a key, which it computes if need be.
func remembered[K comparable, V any](known *sync.Map, key K, compute func() V) V {
	value, found := known.Load(key)
	if !found {
		value, _ = known.LoadOrStore(key, compute())
	}
	return value.(V)
}

func (p *Planned) add(plan operators.Plan, later bool) {
	gated := func(waits []operators.Wait) bool {
		return later || slices.ContainsFunc(waits, func(w operators.Wait) bool { return w.Until > operators.Created })
	}
	p.TooLarge = p.TooLarge || plan.TooLarge
	if plan.Group != nil {
		p.addGroup(plan.Group)
	}
	for _, pods := range plan.Pods {
		p.batches = append(p.batches, batch{pods.Template, pods.Replicas, pods.NameAt, gated(pods.After)})
	}
	for _, child := range plan.Children {
		later := gated(child.After)
		numbered := operators.Pods{Name: child.Object.GetName() + "-{index}"}.NameAt
		switch child := child.Object.(type) {
		case *vcscheduling.PodGroup:
			p.addGroup(child)
		case *custom.Object:
			child.Namespace = p.owner.Namespace
			p.add(p.pass.planFor(child), later)
		case *appsv1.StatefulSet:
			p.batches = append(p.batches, batch{&child.Spec.Template, ptr.Deref(child.Spec.Replicas, 1), numbered, later})
		case *batchv1.Job:
			size := ptr.Deref(child.Spec.Parallelism, 1)
			p.batches = append(p.batches, batch{&child.Spec.Template, min(size, ptr.Deref(child.Spec.Completions, size)), numbered, later})
		case *vcbatch.Job:
			for i, task := range child.Spec.Tasks {
				name := func(index int32) string { return taskPodName(child, i, index) }
				p.batches = append(p.batches, batch{p.pass.taskTemplate(child, i, child.Name), task.Replicas, name, later})
			}
		}
	}
}

func (p *Planned) addGroup(group *vcscheduling.PodGroup) {
	p.groups[group.Name], p.groups[""] = group, cmp.Or(p.groups[""], group)
}

// PodCount returns how many pods there are to be.
func (p *Planned) PodCount() int { return p.podCount }

// Stopped reports whether the operator cannot make all of it.
func (p *Planned) Stopped() bool { return len(p.Refusals) > 0 || p.Missing.Name != "" || p.TooLarge }

// GroupNamed returns one of the PodGroups that the operator makes, or nil. Without a name, it is the first.
func (p *Planned) GroupNamed(name string) *vcscheduling.PodGroup { return p.groups[name] }

// FirstPods returns the pods that wait for no other.
func (p *Planned) FirstPods() (pods []*cluster.Pod) {
	for _, b := range p.batches {
		stamp := p.pass.podMaker(p.owner, b.template)
		for i := int32(0); !b.later && i < b.size && len(pods) < maxReplicas; i++ {
			pods = append(pods, stamp(b.name(i)))
		}
	}
	return pods
}

// LaterPods returns one of each sort of the other pods.
func (p *Planned) LaterPods() (pods []*cluster.Pod) {
	for _, b := range p.later() {
		pods = append(pods, p.pass.podMaker(p.owner, b.template)(b.name(0)))
	}
	return pods
}

// LaterRequests sums what all the other pods ask for.
func (p *Planned) LaterRequests() corev1.ResourceList {
	sum := corev1.ResourceList{}
	for _, b := range p.batches {
		if b.later && b.size > 0 {
			cluster.AddTo(sum, p.pass.podMaker(p.owner, b.template)(b.name(0)).Requests(), b.size)
		}
	}
	return sum
}

// distinctLater leaves out the batches that only repeat another of their role, as those of a set's replicas do.
func (p *Planned) distinctLater() []batch {
	seen := map[[4]string]bool{}
	return lists.Filter(p.batches, func(b batch) bool {
		if !b.later || b.size <= 0 {
			return false
		}
		spec := b.template.Spec
		spec.Hostname, spec.Subdomain, spec.Affinity = "", "", &corev1.Affinity{NodeAffinity: ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity}
		notes := b.template.Annotations
		key := [...]string{b.template.Labels[p.owner.Description().RoleLabel], notes[vcbatch.JobNameKey], notes[cluster.RoleAnnotation], encoded(&spec)}
		repeats := seen[key]
		seen[key] = true
		return !repeats
	})
}

// ForVolcano reports whether a workload's pods would be the scheduler's to place, or whether that is open.
func (c *Controllers) ForVolcano(o cluster.Object) bool {
	ours := func(t *corev1.PodTemplateSpec) bool { return c.input.Setup.Schedules(t.Spec.SchedulerName) }
	switch o := o.(type) {
	case *vcbatch.Job:
		return true
	case *custom.Object:
		p := c.PlanFor(o)
		templates := append(lists.Map(p.batches, func(b batch) *corev1.PodTemplateSpec { return b.template }), cluster.TemplatesOf(o)...)
		return len(p.groups) > 0 || slices.ContainsFunc(templates, ours) || p.Stopped() && (len(p.batches) == 0 || !Served(o))
	}
	return slices.ContainsFunc(cluster.TemplatesOf(o), ours)
}

// Differences returns the fields by which another version of the workload leads to something else.
func (p *Planned) Differences(other *Planned) (fields []custom.Field) {
	add := func(field custom.Field, same bool) {
		if !same {
			fields = append(fields, field)
		}
	}
	before, after, d := p.owner, other.owner, p.owner.Description()
	// Another number of replicas may be another number of Jobs, each with the same template.
	known := map[string]bool{}
	for _, b := range p.batches {
		known[encoded(&b.template.Spec)] = true
	}
	add(custom.FieldTemplate, len(known) == 0 || !slices.ContainsFunc(other.batches, func(b batch) bool { return !known[encoded(&b.template.Spec)] }))
	add(custom.FieldReplicas, p.PodCount() == other.PodCount())
	was, is := ptr.Deref(p.GroupNamed(""), vcscheduling.PodGroup{}).Spec, ptr.Deref(other.GroupNamed(""), vcscheduling.PodGroup{}).Spec
	add(custom.FieldQueue, was.Queue == is.Queue)
	add(custom.FieldPriorityClass, was.PriorityClassName == is.PriorityClassName)
	add(custom.FieldMinMember, sameAt[int32](before, after, d.MinMember))
	add(custom.FieldMinResources, sameAt[corev1.ResourceList](before, after, d.MinResources))
	return fields
}

// encoded returns a spec in a form that can be a map's key.
func encoded(spec *corev1.PodSpec) string {
	data, _ := spec.Marshal() // Only a buffer that is too small makes it fail.
	return string(data)
}

func sameAt[T any](a, b *custom.Object, path custom.Path) bool {
	x, _ := custom.Get[T](a, path)
	y, _ := custom.Get[T](b, path)
	return equality.Semantic.DeepEqual(x, y)
}
