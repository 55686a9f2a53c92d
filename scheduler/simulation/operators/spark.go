package operators

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/cluster/intake"
	"github.com/vcdebug/vcdebug/internal/lists"
)

const sparkRoleLabel = "spark-role"

// planSpark has the driver create the executors, which is why the gang's minimum is 1.
func planSpark(c *cluster.Cluster, o *custom.Object, gang bool) (plan Plan) {
	app := o.Spec.(*custom.SparkSpec)
	first, rest := sparkRoleOf(app, driver), sparkRoleOf(app, executor)
	name := cmp.Or(ptr.Deref(first.PodName, ""), app.SparkConf["spark.kubernetes.driver.pod.name"], o.Name+"-driver")
	drivers := Pods{Role: driver, Replicas: 1, Template: first.template(o), Name: name}
	executors := Pods{Role: executor, Template: rest.template(o), Name: o.Name + "-exec-{index}", Generated: true}
	initial, least := rest.executors()
	executors.Replicas = initial
	if o.Passes(sparkRunning) {
		executors.Replicas = least
	}
	leading := first
	if cmp.Or(app.Mode, "cluster") == "cluster" {
		executors.By = cluster.Key{Kind: cluster.KindPod, Namespace: o.Namespace, Name: name}
		executors.After = []Wait{{executors.By, Ready}}
		plan.Pods = []Pods{drivers, executors}
	} else {
		leading, plan.Pods = rest, []Pods{executors}
	}
	plan.Refusals = sparkFaults(o, first, rest)
	if _, named := app.SparkConf[custom.SparkGroupFile]; named {
		plan.Doubt = "Spark makes its PodGroup from the file in " + custom.SparkGroupFile + ", which was not read"
	}
	plan.Restarts = func(before *custom.Object) bool {
		if before.DescribedAs != nil {
			return false
		}
		was := *before.Spec.(*custom.SparkSpec)
		was.Suspend = app.Suspend
		return !same(&was, app)
	}
	_, grouped := leading.Annotations[cluster.GroupAnnotation]
	if !gang || grouped || ptr.Deref(app.BatchScheduler, "") != "volcano" || app.Mode == "in-cluster-client" {
		return plan
	}
	plan.Group = sparkGroup(o, plan.Pods)
	for _, pods := range plan.Pods {
		pods.Template.Annotations = labels.Merge(pods.Template.Annotations, labels.Set{cluster.GroupAnnotation: plan.Group.Name})
	}
	if c.PodGroups().Get(o.Namespace, plan.Group.Name) != nil { // Suspension neither makes nor deletes it.
		plan.Held = &Plan{Group: plan.Group}
	}
	return plan
}

// sparkFaults also holds the amounts that spark-submit refuses.
func sparkFaults(o *custom.Object, roles ...sparkRole) (f faults) {
	f.checkName(o, validation.DNS1035LabelMaxLength)
	for _, r := range roles {
		at := custom.Path("spec." + r.name)
		f.add(r.app.NodeSelector != nil && r.NodeSelector != nil, at.Below("nodeSelector"), "cannot stand beside spec.nodeSelector")
		f.add(ptr.Deref(r.Cores, 1) < 1, at.Below("cores"), "must be at least 1")
		f.add(r.name == executor && ptr.Deref(r.Instances, 1) < 1, at.Below("instances"), "must be at least 1")
		size := func(field custom.Path, size custom.SparkAmount) {
			f.add(size != "" && sizeParts(size) == nil, at.Below(field), "is %q, and Spark takes sizes such as 512m or 8g", size)
		}
		cpu := func(field custom.Path, amount custom.SparkAmount) {
			quantity, err := intake.ParseQuantity(string(amount))
			f.add(amount != "" && (err != nil || quantity.Sign() < 0), at.Below(field), "is %q, which is no amount of cpu", amount)
		}
		size("memory", r.heap())
		size("memoryOverhead", cmp.Or(r.MemoryOverhead, r.property("spark.*.memoryOverhead")))
		cpu("coreRequest", r.cpuRequest())
		cpu("coreLimit", r.cpuLimit())
	}
	return f
}

// sparkRunning holds once the driver runs. From then on, dynamic allocation decides how many executors there are.
var sparkRunning = custom.Test{Field: "status.applicationState.state", In: []string{"RUNNING"}}

func sparkGroup(o *custom.Object, all []Pods) *vcscheduling.PodGroup {
	app, group, resources := o.Spec.(*custom.SparkSpec), &vcscheduling.PodGroup{}, corev1.ResourceList{}
	group.Namespace, group.Name = o.Namespace, "spark-"+o.Name+"-pg"
	group.Spec = vcscheduling.PodGroupSpec{Queue: cmp.Or(o.Queue(), cluster.DefaultQueue), MinMember: 1, MinResources: &resources}
	group.Spec.PriorityClassName, _ = custom.Get[string](o, o.Description().PriorityClass)
	if options := app.BatchSchedulerOptions; options != nil && len(options.Resources) > 0 {
		cluster.AddTo(resources, options.Resources, 1)
		return group
	}
	for _, pods := range all {
		each, n := sparkRoleOf(app, pods.Role).declared()
		cluster.AddTo(resources, each, n)
	}
	return group
}

// declared returns what the operator counts into minResources, which is seldom what the pods request.
// It reads fields and no properties, knows no GPUs and no default overhead, and takes sizes for
// Kubernetes' quantities: 8g is nothing, and 512m half a byte (pkg/util, GetExecutorRequestResource).
func (r sparkRole) declared() (each corev1.ResourceList, n int32) {
	cores := number(r.Cores)
	if r.property("spark.*.cores") == "" { // The webhook fills in a field unless its property is set.
		cores = cmp.Or(cores, "1")
	}
	each, n = corev1.ResourceList{}, 1
	cpu := []custom.SparkAmount{r.CoreRequest, cores, r.CoreLimit}
	switch {
	case r.name == driver:
		cpu = cpu[1:]
	case r.dynamicByField():
		n = max(ptr.Deref(r.Instances, 0), ptr.Deref(r.app.DynamicAllocation.InitialExecutors, 0), ptr.Deref(r.app.DynamicAllocation.MinExecutors, 0))
	case r.property("spark.executor.instances") != "":
		n = ptr.Deref(r.Instances, 2)
	default:
		n = ptr.Deref(r.Instances, 1)
	}
	for _, amount := range cpu {
		if addAmount(each, corev1.ResourceCPU, amount) {
			break
		}
	}
	if addAmount(each, corev1.ResourceMemory, r.Memory) {
		addAmount(each, corev1.ResourceMemory, r.MemoryOverhead)
	}
	return each, n
}

// template returns the pod that Spark builds on the role's template, as the operator's webhook leaves it.
func (r sparkRole) template(o *custom.Object) *corev1.PodTemplateSpec {
	pod := cmp.Or(r.Template.DeepCopy(), &corev1.PodTemplateSpec{})
	pod.Labels = merged(pod.Labels, o.Labels, r.Labels, map[string]string{"sparkoperator.k8s.io/app-name": o.Name, sparkRoleLabel: r.name})
	pod.Annotations = merged(pod.Annotations, r.Annotations)

	spec := &pod.Spec
	main, own := r.mainContainer(spec), r.resources()
	main.Image = ptr.Deref(cmp.Or(r.Image, r.app.Image), cmp.Or(main.Image, "spark"))
	main.Resources.Requests, main.Resources.Limits = merged(main.Resources.Requests, own.Requests), merged(main.Resources.Limits, own.Limits)
	spec.Containers, spec.InitContainers = append(spec.Containers, r.Sidecars...), append(spec.InitContainers, r.InitContainers...)
	for _, mount := range r.VolumeMounts {
		named := func(v corev1.Volume) bool { return v.Name == mount.Name }
		if volume, found := lists.Find(r.app.Volumes, named); found && !slices.ContainsFunc(spec.Volumes, named) && !onDemand(volume) {
			spec.Volumes = append(spec.Volumes, volume)
		}
	}

	prefixes := r.selectorPrefixes()
	spec.NodeSelector = merged(spec.NodeSelector, r.selectorAfter(prefixes[0]), r.app.NodeSelector, r.selectorAfter(prefixes[1]), r.NodeSelector)
	spec.Affinity, spec.Tolerations = cmp.Or(r.Affinity, spec.Affinity), append(spec.Tolerations, r.Tolerations...)
	spec.SchedulerName = cmp.Or(ptr.Deref(cmp.Or(r.app.BatchScheduler, r.SchedulerName), ""),
		string(cmp.Or(r.property("spark.kubernetes.*.scheduler.name"), r.property("spark.kubernetes.scheduler.name"))), spec.SchedulerName)
	spec.PriorityClassName = cmp.Or(ptr.Deref(r.PriorityClassName, ""), spec.PriorityClassName)
	spec.RestartPolicy = corev1.RestartPolicyNever
	return pod.DeepCopy()
}

// onDemand reports whether Spark creates a claim for each pod, by properties that are not read.
func onDemand(volume corev1.Volume) bool {
	return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == "OnDemand"
}

// mainContainer returns the one that Spark runs in, which it adds to a spec without any.
func (r sparkRole) mainContainer(spec *corev1.PodSpec) *corev1.Container {
	name := "spark-kubernetes-" + r.name
	if len(spec.Containers) == 0 {
		spec.Containers = []corev1.Container{{Name: name}}
	}
	return cmp.Or(containerNamed(spec, name), &spec.Containers[0])
}
