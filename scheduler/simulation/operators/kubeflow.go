package operators

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// The labels that both of Kubeflow's operators give pods.
const (
	kubeflowJobLabel      = "training.kubeflow.org/job-name"
	kubeflowOperatorLabel = "training.kubeflow.org/operator-name"
	kubeflowRoleLabel     = "training.kubeflow.org/job-role"
)

// A framework is how one kind of the training operator differs from the others.
type framework struct {
	// container is the name of one that every role must have.
	container string
	// roles are those that are allowed, unless any is.
	roles []string
	// single is a role that must have one pod, and required one that must be there.
	single, required string
}

var frameworks = map[string]framework{
	"PyTorchJob": {container: "pytorch", roles: []string{"Master", "Worker"}, single: "Master"},
	"TFJob":      {container: "tensorflow"},
	"XGBoostJob": {container: "xgboost", roles: []string{"Master", "Worker"}, single: "Master", required: "Master"},
	"PaddleJob":  {container: "paddle", roles: []string{"Master", "Worker"}},
	"JAXJob":     {container: "jax", roles: []string{"Worker"}},
	"MPIJob":     {roles: []string{"Launcher", "Worker"}, single: "Launcher", required: "Launcher"},
}

// planTraining plays Kubeflow's training operator. An elasticPolicy has no bearing on the PodGroup.
func planTraining(_ *cluster.Cluster, o *custom.Object, gang bool) Plan {
	roles := o.Roles()
	if o.Kind == "MPIJob" {
		roles = mpiRoles(o)
	}
	plan := planRoles(o, roles, gang)
	plan.Refusals, plan.GivesUp = frameworks[o.Kind].faults(o, roles), true
	_, hasMaster := roleCalled(roles, "Master")
	for i := range plan.Pods {
		pods := &plan.Pods[i]
		template := pods.Template
		template.Labels = labels.Merge(template.Labels, labels.Set{kubeflowJobLabel: o.Name, kubeflowOperatorLabel: strings.ToLower(o.Kind) + "-controller"})
		if slices.Contains([]string{"master", "chief", "launcher"}, pods.Role) {
			template.Labels[kubeflowRoleLabel] = "master"
		}
		switch inits := &template.Spec.InitContainers; {
		case o.Kind == "PyTorchJob" && pods.Role == "worker" && hasMaster:
			*inits = append(*inits, added("init-pytorch", cpuAndMemory("50m", "10Mi"), cpuAndMemory("100m", "20Mi")))
		case o.Kind == "MPIJob" && pods.Role == "launcher":
			amounts := cpuAndMemory("100m", "512Mi")
			amounts[corev1.ResourceEphemeralStorage] = resource.MustParse("5Gi")
			*inits, pods.Name = append(*inits, added("kubectl-delivery", amounts, amounts)), o.Name+"-launcher"
		}
	}
	return plan
}

// faults are those that the kind's webhook finds, or for an MPIJob its controller.
func (k framework) faults(o *custom.Object, roles []custom.Role) (f faults) {
	all := custom.Path(strings.TrimSuffix(string(o.Description().Roles[0].At), ".*"))
	hooked := k.container != ""
	if hooked {
		f.checkName(o, validation.DNS1035LabelMaxLength)
	}
	_, found := roleCalled(roles, k.required)
	f.add(len(roles) == 0, all, "needs a role")
	f.add(len(roles) > 0 && k.required != "" && !found, all, "needs a %s", k.required)
	_, hasChief := roleCalled(roles, "Chief")
	_, hasMaster := roleCalled(roles, "Master")
	f.add(hasChief && hasMaster, all, "may have a Chief or a Master, but not both")
	for _, role := range roles {
		if k.roles != nil {
			f.checkRoleName(role, k.roles...)
		}
		if f.checkContainers(role); hooked && role.Template != nil {
			named := slices.ContainsFunc(role.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == k.container })
			f.add(!named, role.At.Below(role.Fields.Template), "needs a container called %s", k.container)
		}
		at := role.At.Below(role.Fields.Replicas)
		_, stated := custom.Get[int32](o, at)
		f.add(role.Name == k.single && (role.Replicas != 1 || hooked && !stated), at, "must be 1")
		f.add(o.Kind == "PyTorchJob" && role.Name == "Worker" && role.Replicas < 1, at, "must be at least 1")
	}
	return f
}

func roleCalled(roles []custom.Role, name string) (custom.Role, bool) {
	return lists.Find(roles, func(role custom.Role) bool { return role.Name == name })
}
