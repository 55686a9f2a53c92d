package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// admitPods is for pods that a class, a LimitRange or a quota's demands refuse.
func admitPods(s *situation) {
	if len(s.cause.Refused) == 0 {
		return
	}
	switch first := s.cause.Refused[0].Refusals[0]; {
	case first.Rule == admission.ClassMissing:
		s.offerOtherClass(first.By)
		s.offerClass(first.By)
	case first.Rule == admission.Unstated:
		s.offerAmounts(first)
	case first.By.Kind == cluster.KindLimitRange && s.cause.Refused[0].Pod == nil:
		s.adviseWithinRange(first)
	case first.By.Kind == cluster.KindLimitRange:
		s.offerWithinRange(first.By)
		s.offerWiderRange(first.By)
	default:
		s.offerClassesWay(first.By)
	}
}

// countOnToleration is for a taint that the API server may have the pods tolerate, which would spare a resubmission.
func countOnToleration(s *situation) {
	if len(s.goal.owners) == 0 || !s.in.Controllers().MayTolerate(s.pod(), s.cause.Subject) {
		return
	}
	s.offer(move{
		sets: setting{field: "ExtendedResourceToleration"}, cost: costConstraint, words: "leave the toleration to the API server",
		caveat: "only if the API server runs ExtendedResourceToleration",
		apply: func(d *draft.Draft) {
			d.Assume(func(t *corev1.PodTemplateSpec) { admission.TolerateResources(&t.Spec) })
		},
	})
}

// labelForRuntime is for a selector that comes from a RuntimeClass, and says where its handler is installed.
func labelForRuntime(s *situation) {
	class := s.cluster().RuntimeClasses().Get("", ptr.Deref(s.pod().Spec.RuntimeClassName, ""))
	if class == nil || class.Scheduling == nil || len(class.Scheduling.NodeSelector) == 0 {
		return
	}
	wanted := labels.SelectorFromSet(class.Scheduling.NodeSelector)
	for node := range s.cluster().Nodes().All() {
		if wanted.Matches(labels.Set(node.Labels)) {
			return
		}
	}
	s.offer(move{
		sets:   setting{"labels", class.Name},
		words:  fmt.Sprintf("give the nodes that have the handler %s the labels of RuntimeClass %s: %s", class.Handler, class.Name, wanted),
		caveat: "the objects do not show which nodes have it",
	})
}

// ownContainers returns a spec with those of a pod's containers that no webhook injected, which an edit of its template can reach.
func (s *situation) ownContainers(pod *cluster.Pod) *corev1.PodSpec {
	template := &s.in.Controllers().Steps(pod)[0].Spec.PodSpec
	own := func(c corev1.Container) bool { return admission.ContainerNamed(template, c.Name) != nil }
	return &corev1.PodSpec{Containers: lists.Filter(pod.Spec.Containers, own), InitContainers: lists.Filter(pod.Spec.InitContainers, own)}
}

// onlyReported is the caveat of a move against a refusal that the objects do not show.
const onlyReported = "only an event tells of the refusal, so something else may hold up its pods next"

// offerForRefused offers a move that needs the pods' template, or else gives it as advice.
func (s *situation) offerForRefused(m move) {
	if s.cause.Refused[0].Pod == nil {
		m.apply, m.caveat = nil, onlyReported
		m.words = "in " + s.goal.workload.Owner.Kind.Name() + " " + s.goal.workload.Owner.Name + ", " + m.words
	}
	s.offer(m)
}

// editingRefused returns the move that changes the template of each refused pod.
func (s *situation) editingRefused(words string, price cost, change func(*corev1.PodSpec, inspect.RefusedPod)) move {
	refused, c := s.cause.Refused, s.cluster()
	return move{sets: setting{"admission", s.cause.Subject + words}, words: words, cost: price, apply: func(d *draft.Draft) {
		for _, r := range refused {
			d.EditPods([]draft.Member{{Pod: r.Pod, Owner: c.TopOwner(r.Pod)}}, words, func(t *corev1.PodTemplateSpec) { change(&t.Spec, r) })
		}
	}}
}

func (s *situation) offerOtherClass(missing cluster.Key) {
	kind, others := missing.Kind.Name(), s.cluster().Classes(missing.Kind)
	name, price := "", costConstraint
	words, notes := fmt.Sprintf("drop the %s %s, which does not exist", kind, missing.Name), []string(nil)
	switch near := text.Near(missing.Name, others); {
	case len(near) > 0:
		name, price, words = near[0], costRepair, fmt.Sprintf("use the %s %s instead of %s", kind, near[0], missing.Name)
	case missing.Kind == cluster.KindRuntimeClass:
		price, notes = costDeliberate, []string{"Its pods then get the nodes' default runtime, without any sandbox or device that the class was for."}
	case s.cause.Refused[0].Pod == nil && len(others) > 0:
		words = fmt.Sprintf("replace the %s %s with one that exists (%s)", kind, missing.Name, text.List(others, maxClasses))
	}
	namesIt := func(spec *corev1.PodSpec) bool { return slices.Contains(cluster.ClassesOf(spec), missing) }
	replace := func(spec *corev1.PodSpec) {
		switch {
		case !namesIt(spec):
		case missing.Kind == cluster.KindPriorityClass:
			spec.PriorityClassName = name
		case name == "":
			spec.RuntimeClassName = nil
		default:
			spec.RuntimeClassName = &name
		}
	}
	m := s.editingRefused(words, price, func(spec *corev1.PodSpec, _ inspect.RefusedPod) { replace(spec) })
	alsoNaming := s.withOtherRoles(podSet{}, func(pod *cluster.Pod) bool { return namesIt(&pod.Spec.PodSpec) })
	m = m.and(alsoNaming.editing("", words, price, func(t *corev1.PodTemplateSpec) { replace(&t.Spec) }).apply)
	if job := s.volcanoJobOf(s.answer.Workload); job != nil && missing == cluster.KindPriorityClass.Named(job.Spec.PriorityClassName) {
		rename := editingJob(job, func(job *vcbatch.Job) { job.Spec.PriorityClassName = name })
		// The Job's own field can change in place, and its templates cannot.
		if m = m.and(rename); !slices.ContainsFunc(cluster.TemplatesOf(job), func(t *corev1.PodTemplateSpec) bool {
			return t.Spec.PriorityClassName == missing.Name
		}) {
			m.apply = rename
		}
	}
	if o := s.described(s.goal.workload); o != nil && missing.Kind == cluster.KindPriorityClass {
		if gangs, _ := custom.Get[string](o, o.Description().PriorityClass); gangs == missing.Name {
			m = m.and(func(d *draft.Draft) {
				d.EditWorkload(o, custom.FieldPriorityClass, words, func(e operators.Editor) error { return e.SetPriorityClass(name) })
			})
		}
	}
	m.sets = setting{"other class", missing.String()}
	s.offerForRefused(m.noting(notes...))
}

// maxClasses bounds the classes that are listed to choose from.
const maxClasses = 5

// offerClass creates a missing class, one that gives its pods no advantage.
func (s *situation) offerClass(missing cluster.Key) {
	meta := metav1.ObjectMeta{Name: missing.Name}
	m := move{sets: setting{"class", missing.String()}, cost: costLimit, words: "create the " + missing.Kind.Name() + " " + missing.Name}
	m = m.unlessSlip(missing.Name, text.SlipFor(missing.Name, s.cluster().Classes(missing.Kind)))
	var class cluster.Object
	if missing.Kind == cluster.KindPriorityClass {
		usual := cmp.Or(s.cluster().PriorityClassOf(&corev1.PodSpec{}), &schedulingv1.PriorityClass{}).Value
		class = &schedulingv1.PriorityClass{ObjectMeta: meta, Value: usual}
		m = m.noting(fmt.Sprintf("Its value, %d, is that of a pod without a class. It cannot be changed later, so set it now if it is to be higher.", usual))
	} else {
		handler := strings.ReplaceAll(missing.Name, ".", "-")
		class = &nodev1.RuntimeClass{ObjectMeta: meta, Handler: handler}
		m = m.noting("The pods start only on nodes whose container runtime has the handler " + handler + ".")
	}
	if m.apply = func(d *draft.Draft) { d.Create(class) }; s.cause.Refused[0].Pod == nil {
		m.unproved, m.apply, m.caveat = m.apply, nil, onlyReported
	}
	s.offer(m)
}

// offerClassesWay takes out of the template what its class decides.
func (s *situation) offerClassesWay(class cluster.Key) {
	var fields []string
	price := costRepair
	for _, r := range s.refusals() {
		field := string(r.Field)
		if r.Rule == admission.SelectorConflict {
			field, price = "the selector "+r.Label+"="+r.Own, costConstraint
		}
		fields = lists.AppendNew(fields, field)
	}
	words := fmt.Sprintf("drop %s from its template, and leave that to %s", text.List(fields, 0), class)
	s.offer(s.editingRefused(words, price, func(spec *corev1.PodSpec, refused inspect.RefusedPod) {
		for _, r := range refused.Refusals {
			switch r.Field {
			case admission.FieldPriority:
				spec.Priority = nil
			case admission.FieldPreemptionPolicy:
				spec.PreemptionPolicy = nil
			case admission.FieldOverhead:
				spec.Overhead = nil
			default:
				delete(spec.NodeSelector, r.Label)
			}
		}
	}))
}

func (s *situation) refusals() (all []admission.PodRefusal) {
	for _, refused := range s.cause.Refused {
		all = append(all, refused.Refusals...)
	}
	return all
}

// offerAmounts gives containers the requests and limits that a quota insists on.
func (s *situation) offerAmounts(first admission.PodRefusal) {
	guesses := map[corev1.ResourceName]float64{corev1.ResourceCPU: 1, corev1.ResourceMemory: gibibyte}
	var names []string
	for _, r := range s.refusals() {
		for _, name := range r.Unstated {
			names = lists.AppendNew(names, string(name))
		}
	}
	words := fmt.Sprintf("state %s in every container, as ResourceQuota %s demands", text.List(names, 0), first.By.Name)
	m := s.editingRefused(words, costRepair, func(spec *corev1.PodSpec, refused inspect.RefusedPod) {
		for container := range admission.Containers(spec) {
			admitted := cmp.Or(admission.ContainerNamed(&refused.Pod.Spec.PodSpec, container.Name), container).Resources
			for _, counted := range refused.Refusals[0].Unstated {
				name, side := admission.Counted(counted)
				if _, stated := (*side.Of(&admitted))[name]; !stated {
					set(side.Of(&container.Resources), name, amountOr(admitted, name, guesses[name]))
				}
			}
		}
	})
	if s.cause.Refused[0].Pod != nil {
		m = m.noting("Where a container gave no amount, 1 cpu or 1Gi is a guess; use what it needs.")
	}
	s.offerForRefused(m)
}

// amountOr returns a container's request of a resource, or else its limit.
func amountOr(r corev1.ResourceRequirements, name corev1.ResourceName, fallback float64) float64 {
	for _, list := range []corev1.ResourceList{r.Requests, r.Limits} {
		if amount, found := list[name]; found {
			return amount.AsFloat64Slow()
		}
	}
	return fallback
}

// An amendment sets one request or limit of a container.
type amendment struct {
	container string
	name      corev1.ResourceName
	side      admission.Side
	// from is what it is without the amendment, or 0.
	from, to float64
}

func (a amendment) String() string {
	whose, to := fmt.Sprintf("the %s %s of container %s", a.name, a.side, a.container), text.Amount(a.name, a.to)
	switch {
	case a.from == 0:
		return "set " + whose + " to " + to
	case a.to < a.from:
		return "lower " + whose + " from " + text.Amount(a.name, a.from) + " to " + to
	}
	return "raise " + whose + " from " + text.Amount(a.name, a.from) + " to " + to
}

// amendmentsFor returns the least changes that meet a LimitRange's bounds, the first of each resource and container.
func amendmentsFor(refused inspect.RefusedPod) (all []amendment) {
	spec := &refused.Pod.Spec.PodSpec
	for _, r := range refused.Refusals {
		// A bound on the whole pod is met in its largest container.
		container := cmp.Or(admission.ContainerNamed(spec, r.Container), largestContainer(spec, r.Resource))
		if container == nil || slices.ContainsFunc(all, func(a amendment) bool { return a.container == container.Name && a.name == r.Resource }) {
			continue
		}
		a := amendment{container: container.Name, name: r.Resource, side: r.Side, from: valueIn(*r.Side.Of(&container.Resources), r.Resource)}
		request, bound := valueIn(container.Resources.Requests, r.Resource), r.Bound.AsFloat64Slow()
		switch {
		case r.Rule == admission.AboveDefault, r.Has == nil && r.Side == admission.Limit:
			a.side, a.from, a.to = admission.Limit, 0, request
		case r.Rule == admission.AboveRatio && r.Has != nil:
			a.to = request * bound
		case r.Rule == admission.AboveRatio:
			a.to = valueIn(container.Resources.Limits, r.Resource)
		case r.Has == nil:
			a.to = bound
		default:
			a.to = a.from + bound - r.Has.AsFloat64Slow()
		}
		if a.to > 0 {
			all = append(all, a)
		}
	}
	return all
}

// applyTo moves the other side along where the request would pass the limit, or the two must be equal.
func (a amendment) applyTo(spec, admitted *corev1.PodSpec) {
	container := admission.ContainerNamed(spec, a.container)
	if container == nil {
		return
	}
	r, has := &container.Resources, admission.ContainerNamed(admitted, a.container).Resources
	set(a.side.Of(r), a.name, a.to)
	_, limited := has.Limits[a.name]
	_, stated := r.Limits[a.name]
	switch request, limit := valueIn(has.Requests, a.name), valueIn(has.Limits, a.name); {
	case a.side == admission.Request && limited && (limit < a.to || stated && a.to < a.from):
		set(&r.Limits, a.name, a.to)
	case a.side == admission.Limit && request > 0 && (request > a.to || valueIn(r.Requests, a.name) == 0):
		// Left out, the request would now follow the limit.
		set(&r.Requests, a.name, min(request, a.to))
	}
}

func (s *situation) offerWithinRange(limits cluster.Key) {
	var steps, harm, notes []string
	price := costRepair
	for _, refused := range s.cause.Refused {
		for _, a := range amendmentsFor(refused) {
			steps = lists.AppendNew(steps, a.String())
			switch {
			case a.to >= a.from:
			case a.side == admission.Limit:
				price, notes = max(price, costLeftover), []string{"The job must be able to work with that."}
			default:
				price = max(price, costSmallerJob+cost(2*(1-a.to/a.from)))
				if admission.IsExtended(a.name) || a.to <= a.from/2 {
					price = costCrippling
				}
				harm = lists.AppendNew(harm, shrinking(a.name, (a.from-a.to)/max(valueIn(refused.Pod.Spec.Requests, a.name), a.from)))
			}
		}
	}
	if len(steps) == 0 {
		return
	}
	m := s.editingRefused(text.List(steps, maxNames)+", to be within LimitRange "+limits.Name, price, func(spec *corev1.PodSpec, r inspect.RefusedPod) {
		for _, a := range amendmentsFor(r) {
			a.applyTo(spec, &r.Pod.Spec.PodSpec)
		}
	})
	m.harm, m.notes = harm, notes
	s.offer(m)
}

// adviseWithinRange is for a bound that an event gives.
func (s *situation) adviseWithinRange(r admission.PodRefusal) {
	whom, bound := "every container", "at most"
	if r.Container == "" {
		whom = "every pod"
	}
	if r.Rule == admission.BelowMinimum {
		bound = "at least"
	}
	words := fmt.Sprintf("give %s a %s %s of %s %s", whom, r.Resource, r.Side, bound, &r.Bound)
	s.offerForRefused(move{sets: setting{"admission", words}, words: words})
}

// offerWiderRange raises the maxima of a LimitRange that the pods are above.
func (s *situation) offerWiderRange(limits cluster.Key) {
	needed := map[corev1.LimitType]corev1.ResourceList{}
	for _, refused := range s.cause.Refused {
		for _, r := range refused.Refusals {
			if r.Rule != admission.AboveMaximum || r.Has == nil {
				continue
			}
			of, most := corev1.LimitTypePod, r.Has.AsFloat64Slow()
			if container := admission.ContainerNamed(&refused.Pod.Spec.PodSpec, r.Container); container != nil {
				of, most = corev1.LimitTypeContainer, max(most, valueIn(container.Resources.Limits, r.Resource))
			}
			list := needed[of]
			set(&list, r.Resource, max(most, valueIn(list, r.Resource)))
			needed[of] = list
		}
	}
	var raises []string
	for _, of := range []corev1.LimitType{corev1.LimitTypeContainer, corev1.LimitTypePod} {
		if list := needed[of]; list != nil {
			raises = append(raises, listOf(cluster.ResourcesOf(list))+" for a "+strings.ToLower(string(of)))
		}
	}
	if len(raises) == 0 {
		return
	}
	words := fmt.Sprintf("raise the maximum of LimitRange %s to %s", limits.Name, text.List(raises, 0))
	s.offer(move{sets: setting{words, limits.Namespace}, cost: costLimit, words: words, apply: patching(limits, func(limits *corev1.LimitRange) {
		for _, item := range limits.Spec.Limits {
			for name, amount := range needed[item.Type] {
				if bound, bounded := item.Max[name]; bounded && bound.Cmp(amount) < 0 {
					item.Max[name] = amount
				}
			}
		}
	})})
}
