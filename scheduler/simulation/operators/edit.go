package operators

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
)

// An Editor writes changes into one workload's own fields. A method returns an
// error if the kind cannot say that, and may be called twice with the same change.
type Editor interface {
	// EditTemplate has the pods that are made as this one is come out changed.
	EditTemplate(pod *cluster.Pod, change func(*corev1.PodTemplateSpec)) error
	// SetReplicas sets how many such pods there are.
	SetReplicas(pod *cluster.Pod, replicas int32) error
	// The rest are about the PodGroup that the operator makes. One that Volcano
	// makes for pods without any follows their template.
	SetQueue(name string) error
	SetPriorityClass(name string) error
	SetMinMember(minimum int32) error
	SetMinResources(resources corev1.ResourceList) error
	// Suspend puts the workload on hold.
	Suspend() error
}

// editors holds the kinds with fields that a description cannot locate. Each
// embeds the [fields] that it is given, and overrides what differs.
var editors = map[metav1.TypeMeta]func(fields) Editor{
	custom.RayCluster: func(f fields) Editor { return rayEditor{f} },
	custom.RayJob:     func(f fields) Editor { return rayEditor{f} },

	custom.JobSet:           func(f fields) Editor { return jobSetEditor{f} },
	custom.TrainJob:         func(f fields) Editor { return trainJobEditor{f} },
	custom.SparkApplication: func(f fields) Editor { return sparkEditor{f} },
}

// EditorFor returns an editor that changes o, a copy of a workload of c.
func EditorFor(c *cluster.Cluster, o *custom.Object) Editor {
	if editor := editors[o.TypeMeta]; editor != nil && o.DescribedAs == nil {
		return editor(fields{c, o})
	}
	return fields{c, o}
}

// fields is the editor that follows from a description alone.
type fields struct {
	c *cluster.Cluster
	o *custom.Object
}

// lacks is the error for a change that the kind has no field for.
func (f fields) lacks(what string) error {
	return fmt.Errorf("a %s has no field for %s", f.o.Kind, what)
}

func (f fields) EditTemplate(pod *cluster.Pod, change func(*corev1.PodTemplateSpec)) error {
	role, found := RoleOf(f.o, pod)
	if !found || role.Template == nil {
		return f.lacks("the template of pod " + pod.Name)
	}
	change(role.Template)
	return nil
}

func (f fields) SetReplicas(pod *cluster.Pod, replicas int32) error {
	role, _ := RoleOf(f.o, pod)
	return setField(f, role.At.Below(role.Fields.Replicas), "the number of pods like "+pod.Name, replicas)
}

func (f fields) SetQueue(name string) error {
	return setField(f, f.o.Description().Queue, "the queue", name)
}

func (f fields) SetPriorityClass(name string) error {
	return setField(f, f.o.Description().PriorityClass, "the gang's priority class", name)
}

func (f fields) SetMinMember(minimum int32) error {
	return setField(f, f.o.Description().MinMember, "the gang's minimum", minimum)
}

func (f fields) SetMinResources(resources corev1.ResourceList) error {
	return setField(f, f.o.Description().MinResources, "minResources", resources)
}

func (f fields) Suspend() error {
	if f.o.Labels["kueue.x-k8s.io/queue-name"] != "" {
		return fmt.Errorf("%s would be resumed by Kueue", cluster.KeyOf(f.o))
	}
	return setField(f, f.o.Description().Suspend, "suspension", true)
}

func setField[T any](f fields, at custom.Path, what string, value T) error {
	if at == "" {
		return f.lacks(what)
	}
	custom.Set(f.o, at, value)
	return nil
}
