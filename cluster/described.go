package cluster

import (
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/cluster/manifest"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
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

// Described reports whether a built-in description has the kind, in any version.
func (k Kind) Described() bool { return k.description() != nil }

// MayBeWorkload reports whether k is an operator's kind that leads to pods, as far as is known of it.
func (k Kind) MayBeWorkload() bool {
	d := k.description()
	return k != "" && byKind[k] == nil && (d == nil || !d.Part)
}

// MakesVolcanoJobs reports whether k is Volcano's CronJob or JobFlow.
func (k Kind) MakesVolcanoJobs() bool {
	d := k.description()
	return d != nil && (d.TypeMeta == custom.CronJob || d.TypeMeta == custom.JobFlow)
}

func (k Kind) description() *custom.Description { return builtInKinds()[k] }

var builtInKinds = sync.OnceValue(func() map[Kind]*custom.Description {
	all := map[Kind]*custom.Description{}
	for _, d := range slices.Backward(custom.Descriptions(nil).All()) {
		all[KindFor(d.APIVersion, d.Kind)] = d
	}
	return all
})

// DescribedKinds returns the built-in kinds and those of a user's descriptions, sorted.
func DescribedKinds(user custom.Descriptions) []Kind {
	return lists.SortedSet(lists.Map(user.All(), func(d *custom.Description) Kind { return KindFor(d.APIVersion, d.Kind) }))
}

// DecodeServed returns what is held of an operator's object that an API server sent.
// One whose version is not described, or that does not decode, becomes an [Owner].
func DecodeServed(kinds custom.Descriptions, data []byte) (Object, error) {
	d, err := manifest.FromJSON(data)
	if err != nil {
		return nil, err
	}
	f, err := (&objectDecoder{kinds: kinds}).decodeCustom(d, false)
	if err == nil && f.object == nil {
		err = errors.New("its metadata cannot be read")
	}
	return f.object, err
}

// decodeCustom reads an object of a kind that has no constant here.
func (r *objectDecoder) decodeCustom(d *manifest.Document, inSnapshot bool) (found, error) {
	head := custom.Header{TypeMeta: d.Type}
	// A lax schema lets anyone store such a field, so an API server's objects have no say in how they are read.
	if d.Has("describedAs") && (inSnapshot || d.String("metadata", "resourceVersion") == "") {
		if err := d.DecodeKnown(&head); err != nil {
			return found{}, d.Errorf("%v", err)
		}
	}
	description, err := r.kinds.For(head)
	switch {
	case err != nil:
		return found{}, d.Errorf("%v", err)
	case description == nil || !d.Has("spec"):
		return r.decodeOwner(d, inSnapshot)
	}
	whole := description.New()
	content := contentOf(whole)
	fault := d.DecodeKnown(content)
	switch {
	case fault == nil && !HandWritten(whole) && whole.Name != "":
		return found{object: Trim(whole), annotations: whole.Annotations, pods: makesPods}, nil
	case fault != nil && d.String("metadata", "resourceVersion") != "":
		f, err := r.decodeOwner(d, false)
		if owner, ok := f.object.(*Owner); ok {
			owner.Fault = text.Clip(fault.Error(), longestFault)
		}
		return f, err
	}
	return r.decodeWritten(d, description)
}

const longestFault = 300

// customContent is all of a [custom.Object] that a file or a server has a say in.
type customContent struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        any              `json:"metadata"`
	Spec            any              `json:"spec"`
	Status          any              `json:"status"`
	DescribedAs     manifest.Ignored `json:"describedAs"`
}

func contentOf(o *custom.Object) *customContent {
	return &customContent{Metadata: &o.ObjectMeta, Spec: o.Spec, Status: o.Status}
}

// decodeWritten reads a person's manifest, which may have slips in it.
func (r *objectDecoder) decodeWritten(d *manifest.Document, description *custom.Description) (found, error) {
	whole := description.New()
	unknown, err := d.Decode(contentOf(whole))
	if err != nil {
		return found{}, err
	}
	if whole.Name == "" && whole.GenerateName == "" {
		return found{}, d.Errorf("metadata.name is missing%s", misspelt(unknown))
	}
	if role, negative := lists.Find(whole.Roles(), func(role custom.Role) bool { return role.Replicas < 0 }); negative {
		return found{}, d.Errorf("%s: %d is negative", role.At.Below(role.Fields.Replicas), role.Replicas)
	}
	f := found{object: Trim(whole), generateName: whole.GenerateName, annotations: whole.Annotations, pods: makesPods}
	// Most of its fields are not declared, so only a near miss tells of a mistake.
	slips := lists.Filter(unknown, func(field manifest.Unknown) bool { return field.Meant != "" })
	if f.remarks, err = judgeUnknown(d, f.object, slips); err != nil {
		return found{}, err
	}
	return r.validate(d, f)
}
