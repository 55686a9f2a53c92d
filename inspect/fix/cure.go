package fix

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/fields"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// A cure is the obvious answer to one refusal of a Job. It is zero where only a
// person knows what was meant.
type cure struct {
	words string
	edit  func(*vcbatch.Job)
}

// applying returns the edit that makes cures in turn, and its words.
func applying(cures []cure) (words string, edit func(*vcbatch.Job)) {
	return text.List(lists.Map(cures, func(c cure) string { return c.words }), 0), func(job *vcbatch.Job) {
		for _, c := range cures {
			c.edit(job)
		}
	}
}

const otherArguments = "Not all of a plugin's arguments are read; keep any others that it has."

// cureNotes holds what a cure leaves for its reader to check.
var cureNotes = map[admission.Rule]string{
	admission.PolicyRepeated:  "Only one of the policies can stay; keep the one that you meant.",
	admission.DependencyCycle: "Check that the tasks then start in the order that they need.",
	admission.PluginPort:      "If the pods need the host's network, give each only one container instead.",
	admission.PluginUnknown:   otherArguments,
	admission.MPIMaster:       otherArguments,
	admission.RayHead:         otherArguments,
}

func cureFor(c *cluster.Cluster, job *vcbatch.Job, r *admission.Refusal) cure {
	switch r.Rule {
	case admission.JobMinimum, admission.TaskMinimum, admission.Partitions:
		return cureSize(job, r)
	case admission.JobName, admission.DerivedName:
		return cureJobName(job)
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
	case admission.FieldValue:
		return cureSpelling(r)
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
			return cureTemplate(c, job, r)
		}
	}
	return cure{}
}

func cureSpelling(r *admission.Refusal) cure {
	near := text.Near(r.Subject, r.Allowed)
	if r.Subject == "" || len(near) == 0 {
		return cure{}
	}
	return cure{fmt.Sprintf("correct the %s %s to %s", r.Field[strings.LastIndex(r.Field, ".")+1:], r.Subject, near[0]),
		func(job *vcbatch.Job) { fields.At(job, r.Field).SetString(near[0]) }}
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

// cureJobName leaves room for the names that are made of the Job's.
func cureJobName(job *vcbatch.Job) cure {
	suffix := len("-") + admission.RandomInVolumeName
	for i, task := range job.Spec.Tasks {
		suffix = max(suffix, len(fmt.Sprintf("-%s-%d", cluster.TaskName(job, i), max(int32(i), task.Replicas))))
	}
	name, room := freeLabel(job.Name, func(string) bool { return false }), validation.DNS1123LabelMaxLength-suffix
	if name = strings.TrimRight(name[:max(min(len(name), room), 0)], "-"); name == "" || name == job.Name {
		return cure{}
	}
	return cure{"rename the Job to " + name, func(job *vcbatch.Job) { job.Name = name }}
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
	names := lists.Map(job.Spec.Tasks, func(t vcbatch.TaskSpec) string { return t.Name })
	leaders := lists.Filter(names, func(name string) bool {
		return job.Spec.Tasks[cluster.TaskIndex(job, name)].Replicas == 1 && name != settings.Worker
	})
	if len(leaders) > 1 {
		leaders = text.Near(settings.Leader, leaders)
	}
	if len(leaders) != 1 {
		return cure{}
	}
	// Without its workers the Job would run, and do nothing.
	args := []string{flag + leaders[0]}
	if len(names) == 2 && !slices.Contains(names, settings.Worker) {
		args = append(args, "--worker="+names[1-slices.Index(names, leaders[0])])
	}
	replaced := func(old string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(old, arg[:strings.Index(arg, "=")+1]) })
	}
	return cure{fmt.Sprintf("give the %s plugin %s", plugin, strings.Join(args, " ")), func(job *vcbatch.Job) {
		job.Spec.Plugins[plugin] = append(slices.DeleteFunc(job.Spec.Plugins[plugin], replaced), args...)
	}}
}
