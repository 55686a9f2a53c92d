package fix

import (
	"fmt"
	"slices"
	"strings"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
	"github.com/vcdebug/vcdebug/trace"
)

// correctJob cures in one move all that is refused in a Job's own fields.
func correctJob(s *situation) {
	job := s.in.VolcanoJobOf(s.answer.Workload)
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
	words, edit := applying(cures)
	m := move{sets: setting{"manifest", words}, words: words, cost: costRepair, notes: notes}
	if job.Name == key.Name {
		m.apply = func(d *draft.Draft) { d.ResubmitJob(key, edit) }
	} else {
		m.caveat = "under a new name it is another job, so ask again about that one"
	}
	s.offer(m)
}

// supplyJobClaims is for the claims of a Job's spec.volumes.
func supplyJobClaims(s *situation) {
	job := s.in.VolcanoJobOf(s.answer.Workload)
	if job == nil {
		return
	}
	if s.cause.Rule != trace.CodeClaimMissing {
		s.correctStorageClasses(job)
		return
	}
	if s.cause.Pod != nil {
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

// correctStorageClasses is for the claims that a manifest describes. Those of a submitted Job exist, and keep their class.
func (s *situation) correctStorageClasses(job *vcbatch.Job) {
	var known []string
	for class := range s.cluster().StorageClasses().All() {
		known = append(known, class.Name)
	}
	var cures []cure
	for i, volume := range job.Spec.Volumes {
		if volume.VolumeClaim == nil || volume.VolumeClaim.StorageClassName == nil {
			continue
		}
		class := *volume.VolumeClaim.StorageClassName
		if near := text.Near(class, known); class != "" && len(near) > 0 && !slices.Contains(known, class) {
			cures = append(cures, cure{fmt.Sprintf("correct the storage class %s to %s", class, near[0]),
				func(job *vcbatch.Job) { job.Spec.Volumes[i].VolumeClaim.StorageClassName = &near[0] }})
		}
	}
	if len(cures) > 0 && cluster.Unsubmitted(job) {
		words, edit := applying(cures)
		s.offer(move{sets: setting{field: "storage class"}, words: words, cost: costRepair,
			apply: func(d *draft.Draft) { d.ResubmitJob(cluster.KeyOf(job), edit) }})
	}
}

// dropWaitForMaster does without the init container of the pytorch plugin, to which no template can give a request.
func dropWaitForMaster(s *situation) {
	job := s.in.VolcanoJobOf(s.answer.Workload)
	if job == nil || !slices.ContainsFunc(s.cause.Refused, func(refused inspect.RefusedPod) bool {
		return slices.ContainsFunc(refused.Refusals, func(r admission.PodRefusal) bool { return r.Container == admission.WaitForMaster })
	}) {
		return
	}
	const flag = "--wait-master-enabled"
	s.offer(move{
		sets: setting{field: flag}, words: "drop " + flag + " from the pytorch plugin", cost: costConstraint,
		notes: []string{"The workers must then wait for the master by themselves."},
		apply: func(d *draft.Draft) {
			d.ResubmitJob(cluster.KeyOf(job), func(job *vcbatch.Job) {
				job.Spec.Plugins["pytorch"] = slices.DeleteFunc(job.Spec.Plugins["pytorch"], func(arg string) bool { return strings.HasPrefix(arg, flag) })
			})
		},
	})
}
