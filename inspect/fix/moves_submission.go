package fix

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcbus "volcano.sh/apis/pkg/apis/bus/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

// volcanoJob returns the job's Volcano Job as the plan leaves it, or nil.
func (s *situation) volcanoJob() *vcbatch.Job {
	for _, key := range s.in.Owners(s.answer.Workload) {
		if job, ok := s.cluster().Get(key).(*vcbatch.Job); ok {
			return job
		}
	}
	return nil
}

// A cure is the obvious answer to one refusal of a Job. It is zero where only a
// person knows what was meant.
type cure struct {
	words string
	edit  func(*vcbatch.Job)
}

// cureNotes holds what a cure leaves for its reader to check.
var cureNotes = map[admission.Rule]string{
	admission.PolicyRepeated:  "Only one of the policies can stay; keep the one that you meant.",
	admission.DependencyCycle: "Check that the tasks then start in the order that they need.",
	admission.PluginUnknown:   "The plugin's arguments were not read; keep any that it has.",
}

// correctJob cures in one move all that is refused in a Job's own fields.
func correctJob(s *situation) {
	job := s.volcanoJob()
	if job == nil || len(s.cause.Refusals) == 0 {
		return
	}
	// A cure can move the places of the other faults, so they are sought anew after each.
	const mostCures = 20
	var cures []cure
	var notes []string
	key, job := cluster.KeyOf(job), job.DeepCopy()
	for range mostCures {
		faults := admission.PluginFaults(job, s.answer.Workload.Pods)
		if cluster.Unsubmitted(job) {
			faults = append(slices.DeleteFunc(admission.Refusals(s.cluster(), job), (*admission.Refusal).AboutQueue), faults...)
		}
		if len(faults) == 0 {
			break
		}
		next := cureFor(s.cluster(), job, faults[0])
		if next.edit == nil {
			return
		}
		next.edit(job)
		cures = append(cures, next)
		if note := cureNotes[faults[0].Rule]; note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	if len(cures) == 0 {
		return
	}
	words := text.List(lists.Map(cures, func(c cure) string { return c.words }), 0)
	s.offer(move{sets: setting{"manifest", words}, words: words, cost: costRepair, notes: notes, apply: func(d *draft.Draft) {
		d.ResubmitJob(key, func(job *vcbatch.Job) {
			for _, c := range cures {
				c.edit(job)
			}
		})
	}})
}

func cureFor(c *cluster.Cluster, job *vcbatch.Job, r *admission.Refusal) cure {
	switch r.Rule {
	case admission.JobMinimum, admission.TaskMinimum, admission.Partitions:
		return cureSize(job, r)
	case admission.TaskName, admission.TaskRepeated:
		return cureTaskName(job, r)
	case admission.DependencyMissing, admission.DependencyCycle:
		return cureDependency(job, r)
	case admission.PolicyTrigger, admission.PolicyEvent, admission.PolicyAction, admission.PolicyRepeated:
		return curePolicy(job, r)
	case admission.PluginUnknown, admission.MPIMaster, admission.RayHead:
		return curePlugin(job, r)
	case admission.VolumeClaim:
		if c.Claims().Get(job.Namespace, r.Subject) != nil {
			return cure{"drop the volumeClaim, so that the claim " + r.Subject + " is used",
				func(job *vcbatch.Job) { job.Spec.Volumes[r.Entry].VolumeClaim = nil }}
		}
		if r.Subject != "" {
			return cure{"drop the volumeClaimName " + r.Subject + ", so that a claim is created",
				func(job *vcbatch.Job) { job.Spec.Volumes[r.Entry].VolumeClaimName = "" }}
		}
	case admission.TopologyTier:
		return cure{"drop highestTierName beside highestTierAllowed", func(job *vcbatch.Job) {
			topology := job.Spec.NetworkTopology
			if r.Task != admission.NoTask {
				topology = job.Spec.Tasks[r.Task].PartitionPolicy.NetworkTopology
			}
			topology.HighestTierName = ""
		}}
	default:
		if r.Task != admission.NoTask {
			return cureTemplate(job, r)
		}
	}
	return cure{}
}

func cureSize(job *vcbatch.Job, r *admission.Refusal) cure {
	value, bound := int32(r.Value.Value()), int32(r.Bound.Value())
	switch {
	case r.Rule == admission.JobMinimum && bound > 0:
		return cure{fmt.Sprintf("lower the Job's minAvailable to %d", bound), func(job *vcbatch.Job) { job.Spec.MinAvailable = bound }}
	case r.Rule == admission.JobMinimum && len(job.Spec.Tasks) > 1:
		return cure{}
	case bound == 0: // The replicas were left out.
		task := max(r.Task, 0)
		return resizing(fmt.Sprintf("give task %s %s", cluster.TaskName(job, task), text.Count(value, "replica")), task, value, value)
	case r.Rule == admission.Partitions && value == job.Spec.Tasks[r.Task].Replicas:
		return resizing(fmt.Sprintf("give task %s %s", r.Subject, text.Count(bound, "replica")), r.Task, bound, -1)
	}
	return resizing(fmt.Sprintf("set the minAvailable of task %s to %d", r.Subject, bound), r.Task, job.Spec.Tasks[r.Task].Replicas, bound)
}

// resizing sets a task's replicas and its minimum. A minimum of -1 stays as it is,
// or follows the replicas if it was all of them. So does the Job's follow its tasks'.
func resizing(words string, i int, replicas, minimum int32) cure {
	return cure{words, func(job *vcbatch.Job) {
		task, follows := &job.Spec.Tasks[i], job.Spec.MinAvailable == cluster.SumOfTaskMinimums(job)
		switch {
		case minimum >= 0:
			task.MinAvailable = new(minimum)
		case cluster.TaskMinimum(task) == task.Replicas:
			task.MinAvailable = new(replicas)
		}
		task.Replicas = replicas
		if follows {
			job.Spec.MinAvailable = cluster.SumOfTaskMinimums(job)
		}
	}}
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// freeLabel returns a valid name like the given one, which is not taken.
func freeLabel(name string, taken func(string) bool) string {
	stem := cmp.Or(strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(name), "-"), "-"), "main")
	name = stem
	for n := 2; taken(name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

func cureTaskName(job *vcbatch.Job, r *admission.Refusal) cure {
	name := freeLabel(r.Subject, func(name string) bool { return cluster.TaskIndex(job, name) >= 0 })
	if r.Rule == admission.TaskRepeated {
		return cure{fmt.Sprintf("rename the second task %s to %s", r.Subject, name), func(job *vcbatch.Job) { job.Spec.Tasks[r.Task].Name = name }}
	}
	rename := func(old string) string {
		if old == r.Subject {
			return name
		}
		return old
	}
	return cure{fmt.Sprintf("rename task %s to %s", r.Subject, name), func(job *vcbatch.Job) {
		job.Spec.Tasks[r.Task].Name = name
		for _, task := range job.Spec.Tasks {
			if task.DependsOn != nil {
				task.DependsOn.Name = lists.Map(task.DependsOn.Name, rename)
			}
		}
		for plugin, args := range job.Spec.Plugins {
			if slices.ContainsFunc(args, func(arg string) bool { return strings.HasSuffix(arg, "="+r.Subject) }) {
				job.Spec.Plugins[plugin] = cluster.RenamePluginArguments(plugin, args, rename)
			}
		}
	}}
}

func cureDependency(job *vcbatch.Job, r *admission.Refusal) cure {
	task := cluster.TaskName(job, r.Task)
	others := lists.Filter(lists.Map(job.Spec.Tasks, func(t vcbatch.TaskSpec) string { return t.Name }), func(name string) bool { return name != task })
	if near := text.Near(r.Subject, others); r.Rule == admission.DependencyMissing && len(near) > 0 {
		return cure{fmt.Sprintf("have task %s depend on %s instead of %s", task, near[0], r.Subject),
			func(job *vcbatch.Job) { job.Spec.Tasks[r.Task].DependsOn.Name[r.Entry] = near[0] }}
	}
	return cure{fmt.Sprintf("drop %s from the dependsOn of task %s", r.Subject, task), func(job *vcbatch.Job) {
		on := &job.Spec.Tasks[r.Task].DependsOn
		if (*on).Name = slices.Delete((*on).Name, r.Entry, r.Entry+1); len((*on).Name) == 0 {
			*on = nil
		}
	}}
}

func curePolicy(job *vcbatch.Job, r *admission.Refusal) cure {
	listIn := func(job *vcbatch.Job) *[]vcbatch.LifecyclePolicy {
		if r.Task == admission.NoTask {
			return &job.Spec.Policies
		}
		return &job.Spec.Tasks[r.Task].Policies
	}
	editing := func(words string, edit func(*vcbatch.LifecyclePolicy)) cure {
		return cure{words, func(job *vcbatch.Job) { edit(&(*listIn(job))[r.Entry]) }}
	}
	replaceEvent := func(by vcbus.Event) func(*vcbatch.LifecyclePolicy) {
		return func(p *vcbatch.LifecyclePolicy) {
			if p.Event == vcbus.Event(r.Subject) {
				p.Event = by
			}
			if at := slices.Index(p.Events, vcbus.Event(r.Subject)); at >= 0 {
				p.Events[at] = by
				p.Events = slices.DeleteFunc(p.Events, func(e vcbus.Event) bool { return e == "" })
			}
		}
	}
	policy := (*listIn(job))[r.Entry]
	events := admission.EventsOf(&policy)
	switch actions, meant := text.Near(r.Subject, admission.PolicyActions), text.Near(r.Subject, admission.PolicyEvents); {
	case r.Rule == admission.PolicyAction && len(actions) > 0:
		return editing(fmt.Sprintf("correct the action %s to %s", r.Subject, actions[0]),
			func(p *vcbatch.LifecyclePolicy) { p.Action = vcbus.Action(actions[0]) })
	case r.Rule == admission.PolicyEvent && len(meant) > 0:
		return editing(fmt.Sprintf("correct the event %s to %s", r.Subject, meant[0]), replaceEvent(vcbus.Event(meant[0])))
	case r.Rule == admission.PolicyTrigger && len(events) > 0:
		return editing(fmt.Sprintf("keep only the exitCode in the policy to %s", policy.Action),
			func(p *vcbatch.LifecyclePolicy) { p.Event, p.Events = "", nil })
	case r.Rule != admission.PolicyAction && len(events) > 1:
		return editing(fmt.Sprintf("drop the event %s from the policy to %s", r.Subject, policy.Action), replaceEvent(""))
	}
	words := strings.TrimSpace("drop the policy " + string(policy.Action))
	if r.Rule != admission.PolicyAction && r.Subject != "" {
		words += " on " + r.Subject
	}
	return cure{words, func(job *vcbatch.Job) { *listIn(job) = slices.Delete(*listIn(job), r.Entry, r.Entry+1) }}
}

func curePlugin(job *vcbatch.Job, r *admission.Refusal) cure {
	if r.Rule == admission.PluginUnknown {
		near := text.Near(r.Subject, cluster.JobPlugins)
		if len(near) == 0 {
			return cure{"drop the plugin " + r.Subject, func(job *vcbatch.Job) { delete(job.Spec.Plugins, r.Subject) }}
		}
		return cure{fmt.Sprintf("correct the plugin %s to %s", r.Subject, near[0]), func(job *vcbatch.Job) {
			delete(job.Spec.Plugins, r.Subject)
			job.Spec.Plugins[near[0]] = append([]string{}, job.Spec.Plugins[near[0]]...)
		}}
	}
	plugin, flag := "mpi", "--master="
	if r.Rule == admission.RayHead {
		plugin, flag = "ray", "--head="
	}
	settings, _ := cluster.PluginOf(job, plugin)
	single := lists.Filter(job.Spec.Tasks, func(t vcbatch.TaskSpec) bool { return t.Replicas == 1 && t.Name != settings.Worker })
	if len(single) != 1 {
		return cure{}
	}
	return cure{fmt.Sprintf("give the %s plugin %s%s", plugin, flag, single[0].Name), func(job *vcbatch.Job) {
		others := slices.DeleteFunc(job.Spec.Plugins[plugin], func(arg string) bool { return strings.HasPrefix(arg, flag) })
		job.Spec.Plugins[plugin] = append(others, flag+single[0].Name)
	}}
}

func cureTemplate(job *vcbatch.Job, r *admission.Refusal) cure {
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
		free := freeLabel(r.Subject, func(name string) bool {
			return slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool { return c.Name == name })
		})
		return editing(func(spec *corev1.PodSpec) { container(spec).Name = free }, "name a container %s instead of %q", free, r.Subject)
	case admission.Toleration:
		if r.Subject != "" {
			return editing(func(spec *corev1.PodSpec) { spec.Tolerations[r.Entry].Operator = corev1.TolerationOpEqual },
				"give the toleration of %s the operator Equal", r.Subject)
		}
	case admission.FieldValue:
		if near := text.Near(r.Subject, admission.RestartPolicies); len(near) > 0 && string(spec.RestartPolicy) == r.Subject {
			return editing(func(spec *corev1.PodSpec) { spec.RestartPolicy = corev1.RestartPolicy(near[0]) }, "set restartPolicy to %s", near[0])
		}
	default:
	}
	return cure{}
}

// leaveParent moves a Job from a queue that has children to one of them.
func leaveParent(s *situation) {
	refusal, found := lists.Find(s.cause.Refusals, func(r *admission.Refusal) bool { return r.Rule == admission.QueueNotLeaf })
	if !found {
		return
	}
	below := lists.Filter(s.leafQueues(), func(leaf string) bool {
		return slices.Contains(s.cluster().QueueChain(leaf), s.cluster().Queues().Named(refusal.Subject))
	})
	if own := s.teamQueue(); slices.Contains(below, own) {
		below = []string{own}
	}
	for _, leaf := range lists.First(below, maxNames) {
		s.offerQueue(s.answer.Workload, leaf, "move it to the queue "+leaf, costRepair)
	}
}

// supplyJobClaims is for the claims that a Job's spec.volumes names.
func supplyJobClaims(s *situation) {
	job := s.volcanoJob()
	if job == nil || s.cause.Pod != nil || s.cause.Rule != trace.CodeClaimMissing {
		return
	}
	missing := lists.Map(s.cause.Objects, func(o inspect.Object) string { return o.Name })
	if near := s.claimsLike(missing[0]); len(near) > 0 {
		s.offer(move{
			sets: setting{field: "claim " + missing[0]}, words: fmt.Sprintf("use the claim %s instead of %s", near[0], missing[0]), cost: costConstraint,
			notes: []string{likenessOfClaims},
			apply: func(d *draft.Draft) {
				d.ResubmitJob(cluster.KeyOf(job), func(job *vcbatch.Job) {
					for i := range job.Spec.Volumes {
						if volume := &job.Spec.Volumes[i]; volume.VolumeClaimName == missing[0] {
							volume.VolumeClaimName = near[0]
						}
					}
				})
			},
		})
	}
	s.offerVolumes(missing)
}

// submitAnew is the first move for a Job that has ended. Those against its cause follow if that still holds.
func submitAnew(s *situation) {
	key := cluster.KeyOf(s.volcanoJob())
	s.offer(move{sets: setting{field: "submission"}, words: "submit the Job anew", cost: costRepair,
		apply: func(d *draft.Draft) { d.ResubmitJob(key, func(*vcbatch.Job) {}) }})
}

// dropRefusedReplicas scales a Volcano Job down to the pods that a quota takes, if its minimum allows.
func dropRefusedReplicas(s *situation) {
	job, pods := s.volcanoJob(), s.answer.Workload.Pods
	if job == nil || s.cause.RetryLimit == nil {
		return
	}
	if len(pods) == 0 { // They are yet to be created, as they were by the end of the trial.
		pods = s.sim.Scheduler().JobPods(s.answer.Workload.Group)
	}
	var cures []cure
	var total int32
	for i := range job.Spec.Tasks {
		task, name := &job.Spec.Tasks[i], cluster.TaskName(job, i)
		made := int32(len(lists.Filter(pods, func(pod *cluster.Pod) bool { return pod.Role() == name })))
		if total += made; made >= task.Replicas {
			continue
		}
		if made == 0 || task.PartitionPolicy != nil {
			return
		}
		cures = append(cures, cure{fmt.Sprintf("lower the replicas of task %s from %d to %d", name, task.Replicas, made), func(job *vcbatch.Job) {
			job.Spec.Tasks[i].Replicas, job.Spec.Tasks[i].MinAvailable = made, new(min(cluster.TaskMinimum(task), made))
		}})
	}
	if len(cures) == 0 || total < job.Spec.MinAvailable {
		return
	}
	s.offer(move{
		sets: setting{field: "replicas"}, words: text.List(lists.Map(cures, func(c cure) string { return c.words }), 0), cost: costConstraint,
		notes: []string{"The job must be able to do its work with " + text.Count(total, "pod") + "."},
		apply: patching(cluster.KeyOf(job), func(job *vcbatch.Job) {
			for _, c := range cures {
				c.edit(job)
			}
		}),
	})
}
