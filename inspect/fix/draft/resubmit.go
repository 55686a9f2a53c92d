package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// owned is what an object owns, by what becomes of it in a resubmission.
type owned struct {
	// remade holds what a controller makes again for the new object, and kept the rest.
	remade, kept []cluster.Key
	// orphaned is set if the deletion spares all that the object owns, read or
	// not, and the script deletes what is remade. Otherwise the deletion cascades,
	// and the script first takes what is kept out of its reach.
	orphaned bool
}

func (d *Draft) ownedBy(e *edit) owned {
	if _, described := e.before.(*custom.Object); described {
		return d.ownedByDescribed(e.key)
	}
	own := owned{orphaned: canOrphan(e.before)}
	for _, o := range d.ownership.Owned(e.key) {
		if isRemade(o, e.before) {
			own.remade = append(own.remade, cluster.KeyOf(o))
		} else {
			own.kept = append(own.kept, cluster.KeyOf(o))
		}
	}
	own.kept = append(own.kept, d.unreadClaimsOf(e.before)...)
	return own
}

// canOrphan reports whether all that must go with o can be named. It cannot for
// a Volcano Job, whose controller goes on counting pods that were orphaned, and
// so never makes the new Job's (pkg/controllers/job, updatePod).
func canOrphan(o cluster.Object) bool {
	switch o := o.(type) {
	case *corev1.Pod:
		return simulation.Served(o) || o.Annotations[cluster.GroupAnnotation] != ""
	case *batchv1.Job:
		return simulation.Served(o) && o.Spec.Selector != nil && !ptr.Deref(o.Spec.ManualSelector, false)
	}
	return false
}

func isRemade(o, owner cluster.Object) bool {
	pod, ofPod := owner.(*corev1.Pod)
	switch o.(type) {
	case *cluster.Pod:
		return !ofPod
	case *vcscheduling.PodGroup:
		_, ofVolcanoJob := owner.(*vcbatch.Job)
		return ofVolcanoJob || IsAutomatic(o.GetName())
	case *corev1.PersistentVolumeClaim:
		return ofPod && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.Ephemeral != nil && o.GetName() == pod.Name+"-"+v.Name
		})
	}
	return false
}

// IsAutomatic reports whether a PodGroup's name is that of one which Volcano made for pods without any.
func IsAutomatic(group string) bool { return strings.HasPrefix(group, vcbatch.PodgroupNamePrefix) }

// unreadClaimsOf returns the claims that Volcano's controller has made for a Job and has
// the Job own, where only the Job tells of them.
func (d *Draft) unreadClaimsOf(o cluster.Object) (claims []cluster.Key) {
	if job, ok := o.(*vcbatch.Job); ok {
		for _, volume := range job.Spec.Volumes {
			key := cluster.Key{Kind: cluster.KindClaim, Namespace: job.Namespace, Name: volume.VolumeClaimName}
			if volume.VolumeClaim != nil && key.Name != "" && d.in.Cluster.Get(key) == nil {
				claims = append(claims, key)
			}
		}
	}
	return claims
}

// generatedLabels tie a batch Job's template to the Job's name and UID.
var generatedLabels = []string{"controller-uid", batchv1.ControllerUidLabel, "job-name", batchv1.JobNameLabel}

// replacement returns o less what was filled in once it was submitted, which
// would be refused or mistaken a second time.
func replacement(o cluster.Object) cluster.Object {
	o = copyOf(o)
	switch o := o.(type) {
	case *vcbatch.Job:
		for i := range o.Spec.Volumes {
			if volume := &o.Spec.Volumes[i]; volume.VolumeClaimName != "" {
				volume.VolumeClaim = nil
			}
		}
	case *batchv1.Job:
		if !ptr.Deref(o.Spec.ManualSelector, false) {
			o.Spec.Selector = nil
			for _, label := range generatedLabels {
				delete(o.Spec.Template.Labels, label)
			}
		}
	case *corev1.Pod:
		forgetMergedKeys(&o.Spec)
	}
	return o
}

// forgetMergedKeys drops the label keys that the API server has merged into
// their selectors. It would merge them again, and then refuse the duplicate.
func forgetMergedKeys(spec *corev1.PodSpec) {
	forget := func(keys *[]string, selector *metav1.LabelSelector) {
		*keys = slices.DeleteFunc(*keys, func(key string) bool {
			return selector != nil &&
				slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == key })
		})
	}
	for i := range spec.TopologySpreadConstraints {
		constraint := &spec.TopologySpreadConstraints[i]
		forget(&constraint.MatchLabelKeys, constraint.LabelSelector)
	}
	for _, term := range admission.AffinityTerms(spec) {
		forget(&term.MatchLabelKeys, term.LabelSelector)
		forget(&term.MismatchLabelKeys, term.LabelSelector)
	}
}

// patchesForReplacement returns the patches that make the new object of the
// cluster's own copy. Ours lacks what scheduling does not read.
func (s *script) patchesForReplacement(e *edit) []patch {
	if before, described := e.before.(*custom.Object); described {
		return s.patchesForDescribed(before, e.after.(*custom.Object))
	}
	return []patch{cmp.Or(s.patchForReplacement(e), patch{"merge", "{}"})}
}

func (s *script) patchForReplacement(e *edit) patch {
	after := replacement(e.after)
	switch before := e.before.(type) {
	case *vcbatch.Job:
		// A claim made since the Job was read would go with it.
		var tests []operation
		for i, volume := range before.Spec.Volumes {
			if volume.VolumeClaim != nil {
				tests = append(tests, test(fmt.Sprintf("/spec/volumes/%d/volumeClaimName", i), volume.VolumeClaimName))
			}
		}
		return s.diff(before, after).jsonPatch(tests, false)
	case *batchv1.Job:
		return s.diff(asServed(before), after).strategicPatch()
	case *corev1.Pod:
		if s.in.Setup.Schedules(before.Spec.SchedulerName) && before.Annotations[cluster.GroupAnnotation] == "" {
			// In the cluster it names the PodGroup that was made for it, which goes when it does.
			before = before.DeepCopy()
			metav1.SetMetaDataAnnotation(&before.ObjectMeta, cluster.GroupAnnotation, "")
		}
		return s.diff(before, after).strategicPatch()
	}
	s.fail(fmt.Errorf("%s cannot be resubmitted", e.key))
	return patch{}
}

// asServed gives a Job what the API server adds to it, which a file may lack
// and the patch must still remove.
func asServed(job *batchv1.Job) *batchv1.Job {
	if ptr.Deref(job.Spec.ManualSelector, false) {
		return job
	}
	job = job.DeepCopy()
	job.Spec.Selector = &metav1.LabelSelector{}
	for _, label := range generatedLabels {
		metav1.SetMetaDataLabel(&job.Spec.Template.ObjectMeta, label, "")
	}
	return job
}

var unsafeInFileName = regexp.MustCompile(`^[.-]|[^a-zA-Z0-9.-]`)

// fileStem begins the names of the files in which an object is saved.
func fileStem(key cluster.Key) string {
	const longest = 200 // A name may be longer than a file's.
	return unsafeInFileName.ReplaceAllString(key.Name[:min(len(key.Name), longest)], "_")
}

// dryRunName is a name for a dry run, which the object's own would fail as taken.
// It is no longer, since limits of length apply to the names of a Job's pods.
func dryRunName(name string) string {
	const suffix = "dryrun"
	return name[:max(len(name)-len(suffix), 0)] + suffix
}

// resubmit saves, tries, deletes and creates the objects of a batch.
func (s *script) resubmit(b *batch) {
	s.resubmissions++
	number := ""
	if s.resubmissions > 1 {
		number = strconv.Itoa(s.resubmissions)
	}
	target, oldFile, newFile := s.target(b.keys...), `"$old`+number+`"`, `"$new`+number+`"`
	rename := patch{kind: "merge", body: fmt.Sprintf(`{"metadata":{"name":%s}}`, quoted(dryRunName(b.keys[0].Name)))}
	pipeline := []string{patchLocally(oldFile, b.patches[0], "json")}
	for _, p := range b.patches[1:] {
		pipeline = append(pipeline, patchLocally("-", p, "json"))
	}
	// mktemp makes files that are new and private. >> writes them under noclobber too.
	s.add(trying,
		fmt.Sprintf("old%s=$(mktemp %s.old.XXXXXX) && new%[1]s=$(mktemp %[2]s.new.XXXXXX)", number, fileStem(b.keys[0])),
		s.kubectl.command("get", target, flags("-o", "yaml"))+" >> "+oldFile,
		strings.Join(pipeline, " | ")+" >> "+newFile,
		patchLocally(newFile, rename, "json")+" | "+s.kubectl.command("create", flags("--dry-run=server", "-f", "-")))

	var orphans, adoptions []string
	cascade := "foreground"
	for _, key := range b.keys {
		own := s.ownedBy(s.byKey[key])
		s.prepareOwned(own)
		if own.orphaned {
			cascade = "orphan"
			if job, ok := s.byKey[key].before.(*batchv1.Job); ok {
				pods := flags("pod", "-n", job.Namespace, "-l", metav1.FormatLabelSelector(job.Spec.Selector))
				orphans = append(orphans, s.kubectl.command("delete", pods))
			}
		}
		adoptions = append(adoptions, s.adoptions(key, own)...)
	}
	s.run(replacing, "delete", target, flags("--cascade="+cascade))
	s.add(replacing, orphans...)
	s.add(replacing, s.kubectl.command("create", flags("-f"))+" "+newFile)
	s.add(replacing, adoptions...)
}

// prepareOwned comes before the owner's deletion, so that a user who may not
// touch what it owns is stopped while the owner is whole.
func (s *script) prepareOwned(own owned) {
	if !own.orphaned {
		s.disown(replacing, own.kept)
		return
	}
	for _, key := range own.remade {
		if key.Kind != cluster.KindPod {
			s.run(replacing, "delete", s.target(key), flags("--ignore-not-found"))
		}
	}
}

// disown takes objects out of the reach of their owner's deletion.
func (s *script) disown(p phase, keys []cluster.Key) {
	for _, key := range keys {
		s.run(p, "patch", s.target(key), patch{kind: "merge", body: simulation.Disowning}.flags())
	}
}

// adoptions returns the commands that give the new object the PodGroups of the
// old. One that outlived its pods would go on reserving room.
func (s *script) adoptions(owner cluster.Key, own owned) (commands []string) {
	for _, key := range own.kept {
		if key.Kind != cluster.KindPodGroup {
			continue
		}
		head := fmt.Sprintf(`{"metadata":{"ownerReferences":[{"apiVersion":%s,"kind":%s,"name":%s,"controller":true,"uid":"`,
			quoted(cluster.APIVersionOf(s.in.Cluster.Get(owner))), quoted(owner.Kind.Name()), quoted(owner.Name))
		commands = append(commands, "uid=$("+s.kubectl.command("get", s.target(owner), flags("-o", "jsonpath={.metadata.uid}"))+")",
			s.kubectl.command("patch", s.target(key), flags("--type", "merge", "-p"))+" "+text.Quote(head)+`"$uid"'"}]}}'`)
	}
	return commands
}
