package cluster

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/cluster/manifest"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// podMaking says whether an object of a kind that is not modelled leads to pods.
type podMaking uint8

const (
	makesNoPods podMaking = iota
	// configures is for a person's custom resource that only its kind's name rules out.
	configures
	makesPods
)

// decodeOwner reads only the metadata of an object. Faults in it are none of
// our business, unless they would hide a person's workload.
func (r *objectDecoder) decodeOwner(d *manifest.Document, inSnapshot bool) (found, error) {
	var other struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            manifest.Ignored  `json:"spec"`
		Status          manifest.Ignored  `json:"status"`
		Data            manifest.Ignored  `json:"data"`
	}
	unknown, fault := d.Decode(&other)
	if fault != nil {
		other.Metadata = metav1.ObjectMeta{ResourceVersion: d.String("metadata", "resourceVersion")}
	}
	if meant, near := meantKind(d.Type); near && other.Metadata.ResourceVersion == "" {
		return found{}, d.Errorf("%s has no such kind; did you mean apiVersion %s, kind %s?",
			d.Type.APIVersion, meant.APIVersion, meant.Kind.Name())
	}
	miscased := func(meant *custom.Description) bool {
		return meant.TypeMeta != d.Type && strings.EqualFold(meant.APIVersion, d.Type.APIVersion) && strings.EqualFold(meant.Kind, d.Type.Kind)
	}
	if other.Metadata.ResourceVersion == "" {
		if meant, near := lists.Find(r.kinds.All(), miscased); near {
			return found{}, d.Errorf("no such kind; did you mean apiVersion %s, kind %s?", meant.APIVersion, meant.Kind)
		}
	}
	if strings.ContainsFunc(d.Type.APIVersion+d.Type.Kind, strayInName) {
		return found{}, d.Errorf("no API server has this apiVersion and kind; type them again in plain letters")
	}
	owner := &Owner{TypeMeta: d.Type, ObjectMeta: trimMeta(other.Metadata)}
	f := found{object: owner, generateName: other.Metadata.GenerateName}
	f.pods, owner.Workload = r.classify(owner, d)
	if inSnapshot {
		owner.Workload, owner.Fault = d.String("workload") == "true", d.String("fault")
	}
	switch {
	case owner.Name != "" || f.generateName != "" && f.pods != makesNoPods:
		return f, nil
	case f.pods != makesPods || !HandWritten(owner):
		return found{}, nil
	case fault != nil:
		return found{}, fault
	}
	return found{}, d.Errorf("metadata.name is missing%s", misspelt(unknown))
}

// workloadGroups serve kinds that are worth naming even before they own anything.
var workloadGroups = []string{
	"kubeflow.org", "trainer.kubeflow.org", "ray.io", "sparkoperator.k8s.io", "spark.apache.org", "flink.apache.org",
	"jobset.x-k8s.io", "leaderworkerset.x-k8s.io", "batch.paddlepaddle.org", "flow.volcano.sh", "batch.volcano.sh", "batch",
}

// settingKinds end the names of kinds that configure something, and run nothing.
var settingKinds = strings.Fields(`Authentication Binding Certificate Class Config Configuration Default Endpoint Entry Filter
	Flavor Grant Issuer Mapping Middleware Monitor Policy Probe Profile Queue Quota Role Route Rule ScaledObject Secret
	SecretStore Template VirtualService`)

// classify goes by an object's kind, and else by the marks in it. A person's custom resource counts
// as a workload unless it plainly is none. A stored one is known to wait only if it asks for Volcano.
func (r *objectDecoder) classify(o *Owner, d *manifest.Document) (_ podMaking, mayWait bool) {
	kind := KindOf(o)
	name, group := kind.Name(), kind.GroupKind().Group
	isCustom := strings.Contains(group, ".") && (!strings.HasSuffix(group, ".k8s.io") || slices.Contains(workloadGroups, group))
	isSetting := slices.ContainsFunc(settingKinds, func(ending string) bool { return strings.HasSuffix(name, ending) })
	ongoing := func() bool { return !HandWritten(o) && d.Has("spec") && !looksEnded(d) }
	switch {
	case kind.Described(), slices.ContainsFunc(r.kinds, func(user *custom.Description) bool { return KindFor(user.APIVersion, user.Kind) == kind }):
		return makesPods, kind.MayBeWorkload() && ongoing()
	case strings.HasPrefix(name, "Cluster") && name != "Cluster" || name == "Profile":
	case isCustom && !isSetting && ongoing() && (d.HasBelow("spec", namesVolcano) || d.HasBelow("metadata", namesQueue)):
		return makesPods, true
	case kind == "DaemonSet.apps" || kind == "Workflow.argoproj.io" || slices.Contains(workloadGroups, group) && !isSetting:
		return makesPods, false
	case !isCustom || !d.Has("spec"):
	case d.HasBelow("spec", marksPod), HandWritten(o) && !isSetting:
		return makesPods, false
	case HandWritten(o):
		return configures, false
	}
	return makesNoPods, false
}

func marksPod(key, _ string) bool {
	return key == "containers" || key == "container" || key == "schedulerName"
}

func namesVolcano(key, value string) bool {
	return strings.Contains(strings.ToLower(key), "scheduler") && strings.Contains(value, "volcano") || namesQueue(key, value)
}

func namesQueue(key, _ string) bool { return strings.HasSuffix(key, "volcano.sh/queue-name") }

// looksEnded knows the usual ways in which a status says so.
func looksEnded(d *manifest.Document) bool {
	return d.String("status", "completionTime")+d.String("status", "finishedAt") != "" ||
		slices.ContainsFunc([]string{d.String("status", "phase"), d.String("status", "state")}, func(state string) bool {
			return slices.Contains([]string{"succeeded", "completed", "failed"}, strings.ToLower(state))
		})
}
