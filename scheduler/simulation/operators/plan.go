// Package operators says what each operator makes of a workload under Volcano.
// It only computes; package simulation carries the plans out.
package operators

import (
	"cmp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// Plan is what an operator keeps in being for one workload that has not ended.
type Plan struct {
	// Group is nil if the operator makes no PodGroup.
	Group    *vcscheduling.PodGroup
	Pods     []Pods
	Children []Child
	// Held is what it keeps while the workload is suspended. Without one, that is nothing.
	Held *Plan
	// Refusals holds the rules of its webhook or its controller that the workload breaks.
	Refusals []*admission.Refusal
	// Missing is an object that it is made from, such as a runtime, and that the cluster lacks.
	Missing cluster.Key
	// Doubt, if set, says why the operator may make something else.
	Doubt string

	// TooLarge is set, and nothing else, for a workload that is past a limit of size.
	TooLarge bool
	// GivesUp is set if it tries for a PodGroup that was refused only when the workload next changes.
	GivesUp bool

	// The rest says what comes of an edit. Follows holds what it then updates in the PodGroup: see [Plan.Follow].
	Follows []custom.Field
	// UpdateChild returns existing, or a changed copy of it. Without one, children stay as they were made.
	UpdateChild func(existing, planned cluster.Object) cluster.Object
	// Restarts, unless nil, reports whether it replaces all pods after an edit of before.
	Restarts func(before *custom.Object) bool
	// KeepsSurplus is set if it deletes no pod or child for being one too many.
	KeepsSurplus bool
}

// Follow changes the spec of an existing PodGroup as the operator does after an edit.
func (p Plan) Follow(spec *vcscheduling.PodGroupSpec) {
	for _, field := range p.Follows {
		switch planned := &p.Group.Spec; field {
		case custom.FieldQueue:
			spec.Queue = planned.Queue
		case custom.FieldPriorityClass:
			spec.PriorityClassName = planned.PriorityClassName
		default: // The others all bear on its size.
			spec.MinMember, spec.MinResources = planned.MinMember, planned.MinResources
		}
	}
}

// A Child is a workload or a PodGroup that an operator makes, such as a JobSet's Job.
type Child struct {
	// Object has a name, and no owner yet. If it also has a generateName, it stands for the owner's one child of its kind.
	Object cluster.Object
	// By is its owner, unless that is the workload.
	By    cluster.Key
	After []Wait
}

// A Wait is for an object to reach a stage, which a workload does once its pods have.
// A key without a name stands for the child of that kind.
type Wait struct {
	For   cluster.Key
	Until Stage
}

// Stage is how far an object has come.
type Stage int

// The stages.
const (
	Created Stage = iota
	Placed
	Ready
	Completed
)

// Pods are those of one role that the operator creates itself.
type Pods struct {
	Role     string
	Replicas int32
	// Template has what the operator adds.
	Template *corev1.PodTemplateSpec
	// Name is a pattern with {index}. Generated is set if real pods end in a random suffix instead.
	Name      string
	Generated bool
	// By and After are as in a [Child].
	By    cluster.Key
	After []Wait
}

// NameAt returns the name of one of the pods.
func (p Pods) NameAt(index int32) string {
	return strings.ReplaceAll(p.Name, "{index}", strconv.Itoa(int(index)))
}

// planners holds the kinds whose operators do more than their descriptions say.
var planners = map[metav1.TypeMeta]func(c *cluster.Cluster, o *custom.Object, gang bool) Plan{
	{APIVersion: "kubeflow.org/v1", Kind: "PyTorchJob"}: planTraining,
	{APIVersion: "kubeflow.org/v1", Kind: "TFJob"}:      planTraining,
	{APIVersion: "kubeflow.org/v1", Kind: "XGBoostJob"}: planTraining,
	{APIVersion: "kubeflow.org/v1", Kind: "PaddleJob"}:  planTraining,
	{APIVersion: "kubeflow.org/v1", Kind: "JAXJob"}:     planTraining,
	{APIVersion: "kubeflow.org/v1", Kind: "MPIJob"}:     planTraining,
	custom.MPIJob:     planMPI,
	custom.RayCluster: planRayCluster,
	custom.RayJob:     planRayJob,
	custom.CronJob:    planCronJob,
	custom.JobFlow:    planJobFlow,

	custom.JobSet:           planJobSet,
	custom.TrainJob:         planTrainJob,
	custom.LeaderWorkerSet:  planLWS,
	custom.SparkApplication: planSpark,
}

// PlanFor returns what o's operator makes of it in c, if it runs with its [custom.Description.GangFlag].
func PlanFor(c *cluster.Cluster, o *custom.Object) Plan { return planFor(c, o, true) }

// PlainPlanFor is [PlanFor] for an operator that runs without that flag.
func PlainPlanFor(c *cluster.Cluster, o *custom.Object) Plan { return planFor(c, o, false) }

func planFor(c *cluster.Cluster, o *custom.Object, gang bool) Plan {
	if o.ManagedElsewhere() {
		return Plan{}
	}
	if cluster.Excess(o) != "" {
		return Plan{TooLarge: true}
	}
	if plan := planners[o.TypeMeta]; plan != nil && o.DescribedAs == nil {
		return plan(c, o, gang)
	}
	return planRoles(o, o.Roles(), gang)
}

// planRoles is the plan that follows from a description alone.
func planRoles(o *custom.Object, roles []custom.Role, gang bool) (plan Plan) {
	d := o.Description()
	roles = lists.Filter(roles, func(role custom.Role) bool { return role.Template != nil })
	if len(roles) == 0 && o.DescribedAs != nil {
		plan.Doubt = "it has no pod template where the description of " + o.Kind + " says, such as at " + string(d.Roles[0].At.Below(d.Roles[0].Template))
	}
	for i := range roles {
		roles[i].Replicas = max(roles[i].Replicas, 0)
	}
	if gang && d.PodGroup != "" {
		plan.Group, plan.Follows = groupOf(o, roles), d.Patchable
	}
	for _, role := range roles {
		pods := Pods{Role: strings.ToLower(role.Name), Replicas: role.Replicas, Template: role.Template.DeepCopy(), Name: podNames(o, role), Generated: d.PodName == ""}
		if d.RoleLabel != "" {
			metav1.SetMetaDataLabel(&pods.Template.ObjectMeta, d.RoleLabel, pods.Role)
		}
		if plan.Group != nil {
			join(pods.Template, plan.Group.Name, pods.Role)
		}
		plan.Pods = append(plan.Pods, pods)
	}
	return plan
}

// join makes a template's pods members of a PodGroup.
func join(template *corev1.PodTemplateSpec, group, role string) {
	template.Annotations = labels.Merge(template.Annotations, labels.Set{cluster.GroupAnnotation: group, cluster.RoleAnnotation: role})
	template.Spec.SchedulerName = cmp.Or(template.Spec.SchedulerName, "volcano")
}

func groupOf(o *custom.Object, roles []custom.Role) *vcscheduling.PodGroup {
	d, group := o.Description(), &vcscheduling.PodGroup{}
	group.Name, group.Annotations = strings.ReplaceAll(d.PodGroup, "{name}", o.Name), o.Annotations
	group.Spec.Queue = cmp.Or(o.Queue(), cluster.DefaultQueue)
	group.Spec.PriorityClassName, _ = custom.Get[string](o, d.PriorityClass)
	minimum, given := custom.Get[int32](o, d.MinMember)
	if !given {
		for _, role := range roles {
			minimum += role.Replicas
		}
	}
	resources, given := custom.Get[corev1.ResourceList](o, d.MinResources)
	if !given {
		resources = sumOfFirst(roles, minimum)
	}
	group.Spec.MinMember, group.Spec.MinResources = minimum, &resources
	return group
}

// sumOfFirst adds up the containers of n pods, taking roles in turn. The training operator means to go by
// priority, but never starts its informer of classes: it goes by the order of a map, which is mostly this one.
func sumOfFirst(roles []custom.Role, n int32) corev1.ResourceList {
	sum := corev1.ResourceList{}
	for _, role := range roles {
		taken := min(n, role.Replicas)
		if n -= taken; taken <= 0 {
			continue
		}
		for _, container := range role.Template.Spec.Containers {
			// Limits count only if nothing is requested, so a GPU that has only a limit is often left out.
			amounts := container.Resources.Requests
			if amounts == nil {
				amounts = container.Resources.Limits
			}
			cluster.AddTo(sum, amounts, taken)
		}
	}
	return sum
}
