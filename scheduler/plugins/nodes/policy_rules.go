package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

func hostNameRule(t *session.Task) (session.Rule, *trace.Verdict) {
	if t.Pod.Node == "" {
		return nil, nil
	}
	return &simpleRule{trace.Reason{Code: trace.CodeNodeSelector}, func(n *session.Node) bool { return n.Name() != t.Pod.Node }}, nil
}

// resourceRule is stricter than allocate's own test: it knows nothing of
// oversubscription, nor of the room that terminating pods will free.
func (v *view) resourceRule(t *session.Task) (session.Rule, *trace.Verdict) {
	var dims []int
	for d, amount := range t.Pod.Request {
		if _, named := t.Pod.Requests()[v.s.Space.Name(d)]; amount > 0 && (named || d == vector.Pods) {
			dims = append(dims, d)
		}
	}
	return nodeRule(func(n *session.Node, reasons trace.Refusal) trace.Refusal {
		for _, d := range dims {
			reason := trace.Reason{Code: trace.CodeInsufficient, Subject: string(v.s.Space.Name(d)), Resolvable: true}
			if n.Present[d]+t.Pod.Request[d] > n.Declared[d] && !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
		return reasons
	}), nil
}

// inBestEffortClass is the QoS class, which only cpu and memory decide.
func inBestEffortClass(pod *index.Pod) bool {
	return pod.Request[vector.CPU] == 0 && pod.Request[vector.Memory] == 0
}

func pressureRule(pressure corev1.NodeConditionType, applies func(*index.Pod) bool) ruleMaker {
	pressed := func(c corev1.NodeCondition) bool { return c.Type == pressure && c.Status == corev1.ConditionTrue }
	return func(t *session.Task) (session.Rule, *trace.Verdict) {
		if !applies(t.Pod) {
			return nil, nil
		}
		refuses := func(n *session.Node) bool { return slices.ContainsFunc(n.Object.Status.Conditions, pressed) }
		return &simpleRule{trace.Reason{Code: trace.CodeNodePressure, Subject: string(pressure)}, refuses}, nil
	}
}

// sharedDisk returns the disk that two volumes cannot both mount on one node, if any.
func sharedDisk(a, b *corev1.Volume) string {
	if x, y := a.AWSElasticBlockStore, b.AWSElasticBlockStore; x != nil && y != nil && x.VolumeID == y.VolumeID {
		return x.VolumeID
	}
	if x, y := a.GCEPersistentDisk, b.GCEPersistentDisk; x != nil && y != nil && x.PDName == y.PDName && (!x.ReadOnly || !y.ReadOnly) {
		return x.PDName
	}
	if x, y := a.ISCSI, b.ISCSI; x != nil && y != nil && x.IQN == y.IQN && (!x.ReadOnly || !y.ReadOnly) {
		return x.IQN
	}
	if x, y := a.RBD, b.RBD; x != nil && y != nil && x.RBDPool == y.RBDPool && x.RBDImage == y.RBDImage && (!x.ReadOnly || !y.ReadOnly) &&
		slices.ContainsFunc(x.CephMonitors, func(monitor string) bool { return slices.Contains(y.CephMonitors, monitor) }) {
		return x.RBDImage
	}
	return ""
}

func (v *view) diskConflictRule(t *session.Task) (session.Rule, *trace.Verdict) {
	volumes := t.Pod.Spec.Volumes
	if len(volumes) == 0 {
		return nil, nil
	}
	return nodeRule(func(n *session.Node, reasons trace.Refusal) trace.Refusal {
		for resident := range v.outlook.Residents(n) {
			for i := range resident.Spec.Volumes {
				for j := range volumes {
					if disk := sharedDisk(&resident.Spec.Volumes[i], &volumes[j]); disk != "" {
						return append(reasons, trace.Reason{Code: trace.CodeDiskConflict, Subject: disk, Resolvable: true})
					}
				}
			}
		}
		return reasons
	}), nil
}

// A diskKind is a cloud's disks, of which a node can attach only so many.
type diskKind struct {
	name  string
	limit int
}

var (
	ebsDisks   = diskKind{"kubernetes.io/aws-ebs", 39}
	gceDisks   = diskKind{"kubernetes.io/gce-pd", 16}
	azureDisks = diskKind{"kubernetes.io/azure-disk", 16}
)

func diskOf(source corev1.PersistentVolumeSource) (kind diskKind, id string) {
	switch {
	case source.AWSElasticBlockStore != nil:
		return ebsDisks, source.AWSElasticBlockStore.VolumeID
	case source.GCEPersistentDisk != nil:
		return gceDisks, source.GCEPersistentDisk.PDName
	case source.AzureDisk != nil:
		return azureDisks, source.AzureDisk.DiskName
	}
	return diskKind{}, ""
}

// disks returns pod's disks of one kind, and its claims that have no volume yet.
func (v *view) disks(pod *index.Pod, kind diskKind) (ids, unbound []string) {
	add := func(source corev1.PersistentVolumeSource) {
		if of, id := diskOf(source); of == kind {
			ids = append(ids, id)
		}
	}
	for i := range pod.Spec.Volumes {
		inline := &pod.Spec.Volumes[i]
		add(corev1.PersistentVolumeSource{
			AWSElasticBlockStore: inline.AWSElasticBlockStore, GCEPersistentDisk: inline.GCEPersistentDisk, AzureDisk: inline.AzureDisk,
		})
	}
	for name := range index.ClaimNames(pod.Pod) {
		c := v.s.Cluster.Claims().Get(pod.Namespace, name)
		if c == nil {
			continue
		}
		if volume := v.s.Cluster.Volumes().Get("", c.Spec.VolumeName); volume != nil {
			add(volume.Spec.PersistentVolumeSource)
		} else {
			unbound = append(unbound, cluster.NameOf(c))
		}
	}
	return ids, unbound
}

func (v *view) diskCountRule(kind diskKind) ruleMaker {
	// A claim without a volume counts for every kind.
	disks := func(pod *index.Pod) []string {
		ids, unbound := v.disks(pod, kind)
		return append(ids, unbound...)
	}
	return func(t *session.Task) (session.Rule, *trace.Verdict) {
		if len(disks(t.Pod)) == 0 {
			return nil, nil
		}
		refuses := func(n *session.Node) bool { return v.passesLimit(t.Pod, n, disks, nil, kind.limit) }
		return &simpleRule{trace.Reason{Code: trace.CodeVolumeCount, Subject: kind.name, Resolvable: true}, refuses}, nil
	}
}
