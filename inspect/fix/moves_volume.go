package fix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/fix/draft"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// renameClaim is for a misspelt claim.
func renameClaim(s *situation) {
	_, missing := cluster.SplitName(s.cause.Subject)
	near := s.claimsLike(missing)
	if len(near) == 0 {
		return
	}
	words := fmt.Sprintf("use the claim %s instead of %s", near[0], missing)
	s.offer(s.alike(s.pod()).editing("claim "+missing, words, costConstraint, func(t *corev1.PodTemplateSpec) {
		for _, volume := range t.Spec.Volumes {
			if source := volume.PersistentVolumeClaim; source != nil && source.ClaimName == missing {
				source.ClaimName = near[0]
			}
		}
	}).noting(likenessOfClaims))
}

const likenessOfClaims = "Only the likeness of the names suggests this claim; check that it holds the right data."

func (s *situation) claimsLike(missing string) []string {
	names := lists.Map(slices.Collect(s.cluster().Claims().In(s.goal.namespace()).All()), (*corev1.PersistentVolumeClaim).GetName)
	// Claims that differ by a number belong to different replicas.
	return text.Near(missing, lists.Filter(names, func(name string) bool { return withoutDigits(name) != withoutDigits(missing) }))
}

func withoutDigits(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return '0' <= r && r <= '9' }), "")
}

// provideVolumes has the job's claims exist and be bound. What a volume should
// hold, and where it comes from, only a person knows.
func provideVolumes(s *situation) {
	var claims []string
	for _, pod := range s.waiting() {
		for _, volume := range lists.Filter(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }) {
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	s.offerVolumes(claims)
}

func (s *situation) offerVolumes(claims []string) {
	var names []string
	var objects []cluster.Object
	missing := false
	for _, name := range claims {
		meta := metav1.ObjectMeta{Namespace: s.goal.namespace(), Name: name}
		claim := s.cluster().Claims().Get(meta.Namespace, name)
		if (claim == nil || claim.Spec.VolumeName == "") && !slices.Contains(names, name) {
			names, missing = append(names, name), missing || claim == nil
			objects = append(objects, bound(cmp.Or(claim, &corev1.PersistentVolumeClaim{ObjectMeta: meta}))...)
		}
	}
	if len(names) == 0 {
		return
	}
	words := "provide a volume for " + the("claim", names)
	if missing {
		words = "create " + the("claim", names) + ", bound to a volume"
	}
	s.offer(move{
		sets: setting{field: "volumes"}, words: words, cost: costOthersDue,
		notes: []string{"This assumes a volume that every node can mount."},
		apply: func(d *draft.Draft) { d.Provide(sentence(words), objects...) },
	})
}

// bound returns a claim as bound, and its new volume.
func bound(claim *corev1.PersistentVolumeClaim) []cluster.Object {
	claim = claim.DeepCopy()
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "for-" + claim.Namespace + "-" + claim.Name}}
	volume.Spec = corev1.PersistentVolumeSpec{
		Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes,
		StorageClassName: ptr.Deref(claim.Spec.StorageClassName, ""),
		ClaimRef:         &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name},
	}
	claim.Spec.VolumeName, claim.Status.Phase = volume.Name, corev1.ClaimBound
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volumehelper.AnnBindCompleted, "yes")
	return []cluster.Object{claim, volume}
}

// adviseOnLostVolume is for a volume that is tied to a host which the cluster no longer has.
func adviseOnLostVolume(s *situation) {
	if s.volumeLabels() != nil || len(s.refusedNodes()) < s.cluster().Nodes().Len() {
		return
	}
	s.offer(move{
		sets: setting{"volume", s.cause.Subject}, cost: costData, caveat: "only a person knows whether its data can be had, or is needed",
		words: "bring back the node of the volume " + s.cause.Subject + ", or give the job a new claim",
	})
}

// selectVolumeNodes keeps a scheduler that tests volumes last from choosing a node that they rule out.
func selectVolumeNodes(s *situation) {
	nodes, pods := s.survey().List(), s.alike(s.pod())
	good, found := lists.Find(nodes, func(n scheduler.SurveyedNode) bool { return len(n.Reasons) == 0 })
	if !found {
		return
	}
	ofVolumes := func(r trace.Reason) bool {
		return r.Code == trace.CodeVolumeAffinity || r.Code == trace.CodeNoVolumeToBind
	}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelHostname} {
		value := good.Node.Labels[key]
		if value == "" || slices.ContainsFunc(nodes, func(n scheduler.SurveyedNode) bool {
			return n.Node.Labels[key] == value && slices.ContainsFunc(n.Reasons, ofVolumes)
		}) {
			continue
		}
		words := fmt.Sprintf("select %s=%s for %s, where the volumes can be used", key, value, pods.words)
		s.offer(pods.editing("select "+key, words, costConstraint, func(t *corev1.PodTemplateSpec) {
			t.Spec.NodeSelector = labels.Merge(t.Spec.NodeSelector, labels.Set{key: value})
		}))
		return
	}
}

// volumeLabels returns the labels that put a node where the volume of a cause
// can be used, or nil if there are none or it is tied to one host.
func (s *situation) volumeLabels() map[string]string {
	c, volume := s.cause, s.cluster().Volumes().Get("", s.cause.Subject)
	if volume == nil || c.Rule != trace.CodeVolumeZone && c.Rule != trace.CodeVolumeAffinity {
		return nil
	}
	labels := map[string]string{}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		if zone, _, _ := strings.Cut(volume.Labels[key], "__"); zone != "" {
			labels[key] = zone
		}
	}
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil && len(affinity.Required.NodeSelectorTerms) > 0 {
		for _, r := range affinity.Required.NodeSelectorTerms[0].MatchExpressions {
			if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) > 0 {
				labels[r.Key] = r.Values[0]
			}
		}
	}
	if len(labels) == 0 || labels[corev1.LabelHostname] != "" {
		return nil
	}
	return labels
}

// relabelled returns a node like another but for some labels. Its words also give those that the plan has set.
func (s *situation) relabelled(node *corev1.Node, labels map[string]string) (*corev1.Node, string) {
	node, read := node.DeepCopy(), s.input.Cluster.Nodes().Get("", node.Name)
	for key, value := range labels {
		metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
	}
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		if value := node.Labels[key]; value != read.Labels[key] {
			pairs = append(pairs, key+"="+value)
		}
	}
	if pairs == nil {
		return node, ""
	}
	return node, " but with " + text.List(pairs, 0)
}
