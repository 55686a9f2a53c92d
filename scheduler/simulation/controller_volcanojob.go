package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

func (s *scope) syncVolcanoJobs() {
	jobs := s.Base.VolcanoJobs().In(s.namespace)
	if jobs.Len() == 0 {
		return
	}
	owned := map[string]*vcscheduling.PodGroup{}
	for group := range s.Base.PodGroups().In(s.namespace).All() {
		if owner, ok := cluster.NamedOwner(group); ok && owner.Kind == cluster.KindVolcanoJob {
			owned[owner.Name] = group
		}
	}
	for job := range jobs.All() {
		if !UnderWay(job) {
			continue
		}
		group := owned[job.Name]
		if group == nil {
			group = cmp.Or(s.podGroup(s.namespace, job.Name+"-"+string(job.UID)), s.podGroup(s.namespace, job.Name))
		}
		s.syncVolcanoJob(job, group)
	}
}

// UnderWay reports whether a Job has neither ended nor been aborted.
func UnderWay(job *vcbatch.Job) bool {
	phases := []vcbatch.JobPhase{"", vcbatch.Pending, vcbatch.Running, vcbatch.Restarting}
	return job.DeletionTimestamp == nil && slices.Contains(phases, job.Status.State.Phase)
}

func (s *scope) syncVolcanoJob(job *vcbatch.Job, group *vcscheduling.PodGroup) {
	if s.pastLimit(job) {
		return
	}
	pods := s.pods[cluster.KeyOf(job)]
	if group == nil {
		s.createJobGroup(job, pods)
		return
	}
	s.followJob(job, group)
	if cluster.Unadmitted(group) || len(admission.PluginFaults(job, pods)) > 0 {
		return
	}
	s.dropSurplusTaskPods(job, pods)
	if count(pods, func(pod *cluster.Pod) bool { return s.hasPod(pod.Namespace, pod.Name) }) < Replicas(job) {
		s.createPods(job, pods, s.missingTaskPods(job, group.Name))
	}
}

func (s *scope) createJobGroup(job *vcbatch.Job, pods []*cluster.Pod) {
	key := cluster.KeyOf(job)
	if s.stalled[key] || !holdupOf(s.Base, s.evidence, job).None() {
		return
	}
	if s.first && Served(job) && job.Status.State.Phase != vcbatch.Restarting && (len(pods) > 0 || !s.newlyProvided(job)) {
		s.stalled[key] = true
		return
	}
	s.createJobClaims(job)
	group := &vcscheduling.PodGroup{ObjectMeta: s.ownedMeta(job, cluster.KindPodGroup, jobGroupName(job, pods))}
	group.Labels, group.Annotations = job.Labels, job.Annotations
	group.Spec = s.groupSpecOf(job)
	group.Spec.Queue = s.evidence.GroupQueue(s.Base, job.Namespace, job.Spec.Queue)
	group.Status.Phase = vcscheduling.PodGroupPending
	s.put(group)
}

// newlyProvided reports whether job's queue, or a claim that it names, was written
// in since a real controller missed it. That is a reason to try again.
func (s *scope) newlyProvided(job *vcbatch.Job) bool {
	queue := s.Base.Queues().Get("", job.Spec.Queue)
	return queue != nil && cluster.HandWritten(queue) && !cluster.Implied(queue) ||
		slices.ContainsFunc(job.Spec.Volumes, func(volume vcbatch.VolumeSpec) bool {
			claim := s.Base.Claims().Get(job.Namespace, volume.VolumeClaimName)
			return claim != nil && cluster.HandWritten(claim)
		})
}

// jobGroupName leaves a made-up UID out of the name, as Volcano allows.
func jobGroupName(job *vcbatch.Job, pods []*cluster.Pod) string {
	switch {
	case len(pods) > 0 && pods[0].Group() != "":
		return pods[0].Group()
	case job.UID == "" || job.UID == cluster.UIDFor(cluster.KeyOf(job)):
		return job.Name
	}
	return job.Name + "-" + string(job.UID)
}

// followJob brings a PodGroup into line with the fields of a job that can change.
func (s *scope) followJob(job *vcbatch.Job, group *vcscheduling.PodGroup) {
	if group.Spec.MinMember == cluster.JobMinimum(job) && group.Spec.PriorityClassName == job.Spec.PriorityClassName &&
		(group.Spec.MinTaskMember == nil || maps.Equal(group.Spec.MinTaskMember, taskMinimums(job))) {
		return
	}
	followed := *group
	followed.Spec = s.groupSpecOf(job)
	followed.Spec.Queue = group.Spec.Queue
	s.put(&followed)
}

func (s *scope) groupSpecOf(job *vcbatch.Job) vcscheduling.PodGroupSpec {
	minimum := s.minResources(job)
	spec := vcscheduling.PodGroupSpec{
		MinMember: cluster.JobMinimum(job), MinTaskMember: taskMinimums(job), MinResources: &minimum,
		PriorityClassName: job.Spec.PriorityClassName,
	}
	if topology := job.Spec.NetworkTopology; topology != nil {
		spec.NetworkTopology = &vcscheduling.NetworkTopologySpec{
			Mode:               vcscheduling.NetworkTopologyMode(topology.Mode),
			HighestTierAllowed: topology.HighestTierAllowed, HighestTierName: topology.HighestTierName,
		}
	}
	for i, task := range job.Spec.Tasks {
		if policy := task.PartitionPolicy; policy != nil {
			spec.SubGroupPolicy = append(spec.SubGroupPolicy, vcscheduling.SubGroupPolicySpec{
				Name: cluster.TaskName(job, i), SubGroupSize: &policy.PartitionSize, MinSubGroups: &policy.MinPartitions,
			})
		}
	}
	return spec
}

// minResources sums the job's minimum of pods, taking tasks by descending
// priority. Each task's own minimum comes first, if the job's covers them all.
func (s *scope) minResources(job *vcbatch.Job) corev1.ResourceList {
	tasks := slices.Clone(job.Spec.Tasks)
	slices.SortStableFunc(tasks, func(a, b vcbatch.TaskSpec) int { return cmp.Compare(s.priorityOf(&b), s.priorityOf(&a)) })
	taken := make([]int32, len(tasks))
	left := cluster.JobMinimum(job)
	if left >= cluster.SumOfTaskMinimums(job) && !profile.ControllersOf(s.input.Setup).MinResourcesByPriority {
		for i := range tasks {
			taken[i] = cluster.TaskMinimum(&tasks[i])
			left -= taken[i]
		}
	}
	sum := corev1.ResourceList{}
	for i := range tasks {
		more := max(min(left, tasks[i].Replicas-taken[i]), 0)
		left -= more
		cluster.AddTo(sum, admission.Usage(&tasks[i].Template.Spec), taken[i]+more)
	}
	return sum
}

func (s *scope) priorityOf(task *vcbatch.TaskSpec) int32 {
	if class := s.Base.PriorityClasses().Get("", task.Template.Spec.PriorityClassName); class != nil {
		return class.Value
	}
	return 0
}

func taskMinimums(job *vcbatch.Job) map[string]int32 {
	minimums := make(map[string]int32, len(job.Spec.Tasks))
	for i := range job.Spec.Tasks {
		minimums[cluster.TaskName(job, i)] = cluster.TaskMinimum(&job.Spec.Tasks[i])
	}
	return minimums
}

// Replicas returns how many pods a Job wants.
func Replicas(job *vcbatch.Job) (total int32) {
	for i := range job.Spec.Tasks {
		total += min(job.Spec.Tasks[i].Replicas, maxReplicas)
	}
	return total
}

func taskPodName(job *vcbatch.Job, task int, index int32) string {
	return fmt.Sprintf("%s-%s-%d", job.Name, cluster.TaskName(job, task), index)
}

func (s *scope) dropSurplusTaskPods(job *vcbatch.Job, pods []*cluster.Pod) {
	for _, pod := range pods {
		index, err := strconv.Atoi(pod.Annotations[vcbatch.TaskIndex])
		if err != nil || pod.DeletionTimestamp != nil {
			continue
		}
		for i := range job.Spec.Tasks {
			if index >= int(job.Spec.Tasks[i].Replicas) && pod.Role() == cluster.TaskName(job, i) {
				s.remove(cluster.KeyOf(pod))
			}
		}
	}
}

// missingTaskPods returns the pods that job lacks and whose turn has come.
func (c *pass) missingTaskPods(job *vcbatch.Job, group string) (missing []*cluster.Pod) {
	if c.pastLimit(job) {
		return nil
	}
	for i := range job.Spec.Tasks {
		if !c.dependenciesMet(job, &job.Spec.Tasks[i]) {
			continue
		}
		stamp := c.podMaker(job, c.taskTemplate(job, i, group))
		for index := range job.Spec.Tasks[i].Replicas {
			if name := taskPodName(job, i, index); !c.hasPod(job.Namespace, name) {
				pod, number := stamp(name), strconv.Itoa(int(index))
				pod.Labels, pod.Annotations = with(pod.Labels, vcbatch.TaskIndex, number), with(pod.Annotations, vcbatch.TaskIndex, number)
				missing = append(missing, pod)
			}
		}
	}
	return missing
}

func (c *pass) taskTemplate(job *vcbatch.Job, task int, group string) *corev1.PodTemplateSpec {
	template, queue := job.Spec.Tasks[task].Template, cmp.Or(job.Spec.Queue, cluster.DefaultQueue)
	template.Spec = admission.WithPlugins(job, task)
	shared := []string{vcbatch.TaskSpecKey, cluster.TaskName(job, task), vcbatch.JobNameKey, job.Name, vcbatch.QueueNameKey, queue}
	template.Labels = with(with(template.Labels, shared...), vcbatch.JobNamespaceKey, job.Namespace)
	template.Annotations = with(with(template.Annotations, shared...), cluster.GroupAnnotation, group)
	for _, key := range []string{vcscheduling.PodPreemptable, vcscheduling.CooldownTime} {
		if value, ok := job.Annotations[key]; ok {
			template.Annotations[key] = value
		}
		if value, ok := job.Labels[key]; ok {
			template.Labels[key] = value
		}
	}
	template.Spec.SchedulerName = cmp.Or(template.Spec.SchedulerName, cluster.JobScheduler(job))
	template.Spec.PriorityClassName = cmp.Or(template.Spec.PriorityClassName, job.Spec.PriorityClassName)
	template.Spec.Volumes = slices.Clip(template.Spec.Volumes)
	for i := range job.Spec.Volumes {
		template.Spec.Volumes = append(template.Spec.Volumes, claimVolume(jobClaimName(job, i), jobClaimName(job, i)))
	}
	return &template
}

func (c *pass) dependenciesMet(job *vcbatch.Job, task *vcbatch.TaskSpec) bool {
	if task.DependsOn == nil || len(task.DependsOn.Name) == 0 {
		return true
	}
	met := 0
	for i := range job.Spec.Tasks {
		if slices.Contains(task.DependsOn.Name, cluster.TaskName(job, i)) && c.taskIsUp(job, i) {
			met++
		}
	}
	return met >= len(task.DependsOn.Name) || met > 0 && task.DependsOn.Iteration == vcbatch.IterationAny
}

func (c *pass) taskIsUp(job *vcbatch.Job, task int) bool {
	var up int32
	for index := range job.Spec.Tasks[task].Replicas {
		pod := lookup[*cluster.Pod](c, cluster.KindPod, job.Namespace, taskPodName(job, task, index))
		if pod != nil && (ready(pod) || pod.Status.Phase == corev1.PodSucceeded) {
			up++
		}
	}
	return up >= cluster.TaskMinimum(&job.Spec.Tasks[task])
}

func jobClaimName(job *vcbatch.Job, volume int) string {
	return cmp.Or(job.Spec.Volumes[volume].VolumeClaimName, fmt.Sprintf("%s-pvc-%d", job.Name, volume))
}

// createJobClaims makes the claims that job describes. Those that it only
// names must exist before it gets a PodGroup.
func (s *scope) createJobClaims(job *vcbatch.Job) {
	for i, volume := range job.Spec.Volumes {
		if volume.VolumeClaim != nil {
			s.createClaim(s.ownedMeta(job, cluster.KindClaim, jobClaimName(job, i)), *volume.VolumeClaim)
		}
	}
}
