package admission

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/fields"
	"github.com/vcdebug/vcdebug/internal/text"
)

// job holds a new Job, with its defaults, to its definition's schema and to
// Volcano's pkg/webhooks/admission/jobs/validate.
func (r review) job(job *vcbatch.Job) {
	spec := r.in("spec")
	if len(job.Spec.Tasks) == 0 {
		spec.in("tasks").refuse(NoTasks, "", "it has no tasks")
		return
	}
	r.in("metadata.name").jobName(job)
	r.in("metadata.labels").labels(job.Labels)
	spec.mutable(job)
	for i := range job.Spec.Tasks {
		spec.ofTask(i).task(job, i)
	}
	spec.dependencies(job)
	spec.policies(job.Spec.Policies)
	spec.plugins(job)
	spec.volumes(job.Spec.Volumes)
	spec.atLeast("minSuccess", ptr.Deref(job.Spec.MinSuccess, 1), 1)
	spec.atLeast("maxRetry", job.Spec.MaxRetry, 0)
	spec.atLeast("ttlSecondsAfterFinished", ptr.Deref(job.Spec.TTLSecondsAfterFinished, 0), 0)
}

func (r review) ofTask(i int) review {
	r.place.Task = i
	return r.at("tasks", i)
}

// jobName allows for the names of the pods. Volcano numbers them here by their
// task, whatever the replicas.
func (r review) jobName(job *vcbatch.Job) {
	if !isName(job.Name) {
		r.refuse(JobName, job.Name, "its name %s", aName)
		return
	}
	for i := range job.Spec.Tasks {
		if pod := fmt.Sprintf("%s-%s-%d", job.Name, cluster.TaskName(job, i), i); len(pod) > validation.DNS1123LabelMaxLength {
			r.refuseCount(JobName, pod, int32(len(pod)), int32(validation.DNS1123LabelMaxLength),
				"with its own name and that of task %[3]s, a pod's name has %[1]d characters, more than %[2]d", cluster.TaskName(job, i))
			return
		}
	}
}

// mutable holds the rules that an update must keep too.
func (r review) mutable(job *vcbatch.Job) {
	var replicas, excess int32
	for i := range job.Spec.Tasks {
		task, in, name := &job.Spec.Tasks[i], r.ofTask(i), cluster.TaskName(job, i)
		minimum := cluster.TaskMinimum(task)
		if minimum > task.Replicas {
			in.in("minAvailable").refuseCount(TaskMinimum, name, minimum, task.Replicas,
				"task %[3]s has a minAvailable of %[1]d, above its replicas of %[2]d", name)
			excess += minimum - task.Replicas
		}
		replicas += task.Replicas
		if p := task.PartitionPolicy; p != nil {
			in.partitions(task, name)
			in.in("partitionPolicy").jobTier(p.NetworkTopology)
		}
	}
	// A minimum that is only the sum of the tasks' is no fault of its own.
	if minimum := job.Spec.MinAvailable; minimum > replicas && (excess == 0 || minimum != cluster.SumOfTaskMinimums(job)) {
		r.in("minAvailable").refuseCount(JobMinimum, "", minimum, replicas, "its minAvailable is %d, and its tasks' replicas add up to only %d")
	}
	r.name("priorityClassName", job.Spec.PriorityClassName)
	r.jobTier(job.Spec.NetworkTopology)
}

func (r review) partitions(task *vcbatch.TaskSpec, name string) {
	p := task.PartitionPolicy
	switch all, least := p.TotalPartitions*p.PartitionSize, p.MinPartitions*p.PartitionSize; {
	case p.TotalPartitions < 1 || p.PartitionSize < 1:
		r.in("partitionPolicy").refuse(FieldValue, name, "task %s needs a totalPartitions and a partitionSize of at least 1", name)
	case task.Replicas != all:
		r.in("replicas").refuseCount(Partitions, name, task.Replicas, all, "task %[3]s has %[1]d replicas, and its partitions hold %[2]d", name)
	case least > 0 && cluster.TaskMinimum(task) != least:
		r.in("minAvailable").refuseCount(Partitions, name, cluster.TaskMinimum(task), least,
			"task %[3]s has a minAvailable of %[1]d, and its minPartitions hold %[2]d", name)
	}
}

func (r review) jobTier(topology *vcbatch.NetworkTopologySpec) {
	if topology != nil {
		r.tier(string(topology.Mode), topology.HighestTierAllowed, topology.HighestTierName)
	}
}

func (r review) tier(mode string, number *int, name string) {
	r = r.in("networkTopology")
	r.oneOf("mode", mode, "hard", "soft")
	if number != nil && name != "" {
		r.refuse(TopologyTier, name, "a networkTopology has both highestTierAllowed and highestTierName")
	}
}

func (r review) task(job *vcbatch.Job, i int) {
	task, name := &job.Spec.Tasks[i], cluster.TaskName(job, i)
	switch {
	case !isLabel(name):
		r.in("name").refuse(TaskName, name, "the task name %q %s", name, aLabel)
	case cluster.TaskIndex(job, name) < i:
		r.in("name").refuse(TaskRepeated, name, "two tasks are named %s", name)
	}
	r.policies(task.Policies)
	r.oneOf("topologyPolicy", string(task.TopologyPolicy), "none", "best-effort", "restricted", "single-numa-node")
	r.atLeast("maxRetry", task.MaxRetry, 0)
	r.in("template").template(&task.Template)
	if !PinsCores(task) {
		return
	}
	r, spec := r.in("template.spec"), &task.Template.Spec
	for i, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		stated := c.Resources.Requests
		if len(stated) == 0 {
			stated = c.Resources.Limits
		}
		if cpu := stated.Cpu(); cpu.IsZero() || cpu.MilliValue()%1000 != 0 {
			r.container(spec, i).in("resources").refuseAmount(WholeCores, corev1.ResourceCPU, *cpu, resource.MustParse("1"),
				"task %[4]s has a topologyPolicy, so container %[5]s must request whole cores, not %[1]s", name, c.Name)
		}
	}
}

// PinsCores reports whether a task has a topologyPolicy.
func PinsCores(task *vcbatch.TaskSpec) bool {
	return task.TopologyPolicy != "" && task.TopologyPolicy != vcbatch.None
}

// dependencies refuses each dependsOn that names no task, or closes a cycle.
func (r review) dependencies(job *vcbatch.Job) {
	var path []string
	done := sets.New[int]()
	var visit func(i int)
	visit = func(i int) {
		on, name := job.Spec.Tasks[i].DependsOn, cluster.TaskName(job, i)
		if on == nil || done.Has(i) {
			return
		}
		done.Insert(i)
		path = append(path, name)
		for n, other := range on.Name {
			in := r.ofTask(i).at("dependsOn.name", n)
			switch next, start := cluster.TaskIndex(job, other), slices.Index(path, other); {
			case next < 0:
				in.refuse(DependencyMissing, other, "task %s depends on %q, and it has no such task", name, other)
			case start >= 0:
				in.refuse(DependencyCycle, other, "its tasks depend on each other in a cycle: %s → %s", strings.Join(path[start:], " → "), other)
			case slices.Index(on.Name, other) < n: // Volcano's topoSort counts it twice, and clears it once.
				in.refuse(DependencyCycle, other, "task %s depends on %s twice, which Volcano takes for a cycle", name, other)
			default:
				visit(next)
			}
		}
		path = path[:len(path)-1]
	}
	for i := range job.Spec.Tasks {
		visit(i)
	}
}

func (r review) plugins(job *vcbatch.Job) {
	for _, name := range slices.Sorted(maps.Keys(job.Spec.Plugins)) {
		if !slices.Contains(cluster.JobPlugins, name) {
			r.in("plugins").in(name).refuse(PluginUnknown, name, "there is no job plugin %q, only %s", name, text.List(cluster.JobPlugins, 0))
		}
	}
	if mpi, found := cluster.PluginOf(job, "mpi"); found && cluster.TaskIndex(job, mpi.Leader) < 0 {
		r.in("plugins.mpi").refuse(MPIMaster, mpi.Leader, "the mpi plugin's master is the task %q, and it has no such task", mpi.Leader)
	}
}

func (r review) volumes(volumes []vcbatch.VolumeSpec) {
	for i, v := range volumes {
		in, path, claim := r.at("volumes", i), v.MountPath, v.VolumeClaimName
		switch {
		case path == "" || strings.Contains(path, ":"):
			in.in("mountPath").refuse(VolumePath, path, "a volume needs a mountPath, without a colon")
		case slices.ContainsFunc(volumes[:i], func(earlier vcbatch.VolumeSpec) bool { return earlier.MountPath == path }):
			in.in("mountPath").refuse(VolumePath, path, "two volumes are mounted at %s", path)
		}
		switch {
		case claim == "" && v.VolumeClaim == nil:
			in.refuse(VolumeClaim, "", "the volume at %s has neither volumeClaim nor volumeClaimName", path)
		case claim != "" && v.VolumeClaim != nil:
			in.refuse(VolumeClaim, claim, "the volume at %s has both volumeClaim and volumeClaimName", path)
		case claim != "" && !isName(claim):
			in.in("volumeClaimName").refuse(FieldValue, claim, "no claim can be named %q", claim)
		}
	}
}

func (r review) jobUpdate(before, after *vcbatch.Job) {
	r = r.in("spec")
	r.mutable(after)
	was, is := fixedPart(before), fixedPart(after)
	if len(was.Tasks) == len(is.Tasks) {
		for i := range is.Tasks {
			r.ofTask(i).unchanged(was.Tasks[i], is.Tasks[i])
		}
		was.Tasks, is.Tasks = nil, nil
	}
	r.unchanged(*was, *is)
}

// fixedPart returns a Job's spec less what an update may change, with what the API server
// fills in, and without what the controller does.
func fixedPart(job *vcbatch.Job) *vcbatch.JobSpec {
	spec := job.Spec.DeepCopy()
	spec.MinAvailable, spec.PriorityClassName = 0, ""
	for i := range spec.Tasks {
		task := &spec.Tasks[i]
		task.Replicas, task.MinAvailable = 0, nil
		for _, c := range slices.Concat(task.Template.Spec.InitContainers, task.Template.Spec.Containers) {
			for n := range c.Ports {
				c.Ports[n].Protocol = cmp.Or(c.Ports[n].Protocol, corev1.ProtocolTCP)
			}
		}
	}
	if topology := spec.NetworkTopology; topology != nil {
		topology.Mode = cmp.Or(topology.Mode, vcbatch.HardNetworkTopologyMode)
	}
	for i := range spec.Volumes {
		if spec.Volumes[i].VolumeClaim != nil {
			spec.Volumes[i].VolumeClaimName = ""
		}
	}
	return spec
}

// unchanged refuses each field in which two structs of one type differ.
func (r review) unchanged(before, after any) {
	was, is := reflect.ValueOf(before), reflect.ValueOf(after)
	for _, field := range fields.Of(was.Type()).All {
		if !equality.Semantic.DeepEqual(was.FieldByIndex(field.Index).Interface(), is.FieldByIndex(field.Index).Interface()) {
			in := r.in(field.Name)
			in.refuse(Immutable, "", "%s of a Job cannot change, as only replicas, minAvailable and priorityClassName can", in.path)
		}
	}
}
