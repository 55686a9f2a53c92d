package fix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// renameClaim is for a misspelt claim.
func (s *situation) renameClaim(pods crew, missing string) []move {
	_, missing = cluster.SplitName(missing)
	names := mapped(slices.Collect(s.cluster().Claims().In(pods.pod.Namespace).All()), (*corev1.PersistentVolumeClaim).GetName)
	// Claims that differ by a number belong to different replicas.
	names = filter(names, func(name string) bool { return withoutDigits(name) != withoutDigits(missing) })
	return mapped(first(text.Near(missing, names), 1), func(name string) move {
		m := pods.editing("claim "+missing, fmt.Sprintf("use the claim %s instead of %s", name, missing), costConstraint, func(t *corev1.PodTemplateSpec) {
			for _, volume := range t.Spec.Volumes {
				if source := volume.PersistentVolumeClaim; source != nil && source.ClaimName == missing {
					source.ClaimName = name
				}
			}
		})
		m.notes = []string{"Only the likeness of the names suggests this claim; check that it holds the right data."}
		return m
	})
}

func withoutDigits(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return '0' <= r && r <= '9' }), "")
}

// provideVolumes has the job's claims exist and be bound. What a volume should
// hold, and where it comes from, only a person knows.
func (s *situation) provideVolumes() []move {
	var names []string
	missing := false
	for _, pod := range s.waiting() {
		for _, volume := range filter(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }) {
			name := volume.PersistentVolumeClaim.ClaimName
			if claim := s.cluster().Claims().Get(pod.Namespace, name); (claim == nil || claim.Spec.VolumeName == "") && !slices.Contains(names, name) {
				names, missing = append(names, name), missing || claim == nil
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	words := "provide a volume for " + the("claim", names)
	if missing {
		words = "create " + the("claim", names) + ", bound to a volume"
	}
	return []move{{
		id: "volumes", words: words, cost: costOthersDue, notes: []string{"The trial took each volume to be usable on every node."},
		apply: func(d *draft.Draft) {
			for _, name := range names {
				key := cluster.Key{Kind: cluster.KindClaim, Namespace: s.goal.namespace(), Name: name}
				claim, _ := s.cluster().Get(key).(*corev1.PersistentVolumeClaim)
				d.Provide(sentence(words), bound(cmp.Or(claim, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: name}}))...)
			}
		},
	}}
}

// bound returns a claim as bound, and its new volume.
func bound(claim *corev1.PersistentVolumeClaim) []cluster.Object {
	claim = claim.DeepCopy()
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "for-" + claim.Namespace + "-" + claim.Name}}
	volume.Spec = corev1.PersistentVolumeSpec{
		Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: ptr.Deref(claim.Spec.StorageClassName, ""),
		ClaimRef: &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name},
	}
	claim.Spec.VolumeName, claim.Status.Phase = volume.Name, corev1.ClaimBound
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volumehelper.AnnBindCompleted, "yes")
	return []cluster.Object{claim, volume}
}

// whereVolumeIs returns the labels that put a node where the volume of a cause
// can be used, or nil if there are none or it is tied to one host.
func (s *situation) whereVolumeIs(c *inspect.Cause) map[string]string {
	volume := s.cluster().Volumes().Get("", c.Subject)
	if volume == nil || c.Rule != trace.CodeVolumeZone && c.Rule != trace.CodeVolumeAffinity {
		return nil
	}
	labels := map[string]string{}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		if zone, _, _ := strings.Cut(volume.Labels[key], "__"); zone != "" {
			labels[key] = zone
		}
	}
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		for _, term := range first(affinity.Required.NodeSelectorTerms, 1) {
			for _, r := range filter(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
				return r.Operator == corev1.NodeSelectorOpIn && len(r.Values) > 0
			}) {
				labels[r.Key] = r.Values[0]
			}
		}
	}
	if len(labels) == 0 || labels[corev1.LabelHostname] != "" {
		return nil
	}
	return labels
}

// relabelled returns a node like another but for some labels, and those in words.
func relabelled(node *corev1.Node, labels map[string]string) (*corev1.Node, string) {
	if len(labels) == 0 {
		return node, ""
	}
	node = node.DeepCopy()
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, labels[key])
		pairs = append(pairs, key+"="+labels[key])
	}
	return node, " but with " + text.List(pairs, 0)
}
