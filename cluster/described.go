package cluster

import (
	"encoding/json"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/cluster/manifest"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// Described yields the workloads of described kinds in a namespace.
func (c *Cluster) Described(namespace string) iter.Seq[*custom.Object] {
	return func(yield func(*custom.Object) bool) {
		for _, kind := range c.CustomKinds() {
			for o := range c.Of(kind).In(namespace).All() {
				if o, ok := o.(*custom.Object); ok && !o.Description().Part && !yield(o) {
					return
				}
			}
		}
	}
}

// CustomKinds returns the kinds that c holds and that have no constant here, sorted.
func (c *Cluster) CustomKinds() []Kind {
	return slices.DeleteFunc(c.Kinds(), func(kind Kind) bool { return byKind[kind] != nil })
}

// BlankFor returns the value to decode stored JSON into, if its kind has no constant
// here. Without a spec it is an [Owner], like all that the first releases stored.
func BlankFor(data []byte) (Object, error) {
	var head struct {
		custom.Header `json:",inline"`
		Spec          *manifest.Ignored `json:"spec"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	description, err := custom.Descriptions(nil).For(head.Header)
	if description == nil || head.Spec == nil {
		return &Owner{TypeMeta: head.TypeMeta}, err
	}
	return description.New(), nil
}

// decodeCustom reads an object of a kind that has no constant here.
func (r *objectDecoder) decodeCustom(d *manifest.Document) (found, error) {
	head := custom.Header{TypeMeta: d.Type}
	if d.Has("describedAs") {
		if _, err := d.Decode(&head); err != nil {
			return found{}, err
		}
	}
	description, err := r.kinds.For(head)
	switch {
	case err != nil:
		return found{}, d.Errorf("%v", err)
	case description == nil || !d.Has("spec"):
		return decodeOwner(d)
	}
	whole := description.New()
	unknown, err := d.Decode(whole)
	if err != nil {
		return found{}, err
	}
	if whole.Name == "" && whole.GenerateName == "" {
		return found{}, d.Errorf("metadata.name is missing%s", misspelt(unknown))
	}
	whole.DescribedAs = description.New().DescribedAs
	f := found{object: Trim(whole), generateName: whole.GenerateName, annotations: whole.Annotations, pods: makesPods}
	// Most of its fields are not declared, so only a near miss tells of a mistake.
	slips := lists.Filter(unknown, func(field manifest.Unknown) bool { return field.Meant != "" })
	if f.remarks, err = judgeUnknown(d, f.object, slips); err != nil {
		return found{}, err
	}
	return r.validate(d, f)
}

func trimCustom(o *custom.Object) *custom.Object {
	shallow := *o
	shallow.ObjectMeta = trimMeta(o.ObjectMeta)
	trimmed := shallow.DeepCopy()
	if queue := o.Queue(); queue != "" { // It may be in an annotation of the operator's own.
		custom.Set(trimmed, o.Description().Queue, queue)
	}
	custom.Each(trimmed, func(meta *metav1.ObjectMeta) { *meta = trimMeta(*meta) })
	custom.Each(trimmed, func(template *corev1.PodTemplateSpec) { *template = trimTemplate(template) })
	return trimmed
}
