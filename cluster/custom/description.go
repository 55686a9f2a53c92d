// Package custom reads the workloads of operators, such as a PyTorchJob, by a
// description of where their fields are. kinds.yaml describes the known ones.
package custom

import (
	_ "embed"
	"encoding/json"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// Description says where a kind has the fields that scheduling depends on, and what its operator makes of them.
type Description struct {
	metav1.TypeMeta `json:",inline"`
	ShortNames      []string `json:"shortNames,omitempty"`
	// Resource is the plural name, for commands and roles. Live reads find it by discovery.
	Resource string `json:"resource,omitempty"`
	// Part is set for a kind that makes nothing itself, and that workloads refer to.
	Part        bool `json:"part,omitempty"`
	ClusterWide bool `json:"clusterWide,omitempty"`

	Roles         []RoleFields `json:"roles,omitempty"`
	Queue         Path         `json:"queue,omitempty"`
	PriorityClass Path         `json:"priorityClass,omitempty"`
	MinMember     Path         `json:"minMember,omitempty"`
	MinResources  Path         `json:"minResources,omitempty"`
	Suspend       Path         `json:"suspend,omitempty"`
	// Held tests whether the status says that it is suspended.
	Held      Test `json:"held,omitzero"`
	Completed Test `json:"completed,omitzero"`
	Failed    Test `json:"failed,omitzero"`
	// ManagedBy has the field that names a workload's controller, and the names that are this operator's.
	ManagedBy Test `json:"managedBy,omitzero"`
	// Serves is set if a workload runs until it is deleted.
	Serves bool `json:"serves,omitempty"`
	// StopsPods is a field without which pods outlive the workload's end.
	StopsPods Path `json:"stopsPods,omitempty"`

	// GangFlag is the operator's flag without which it makes no PodGroup. Kinds with the same one share an operator.
	GangFlag string `json:"gangFlag,omitempty"`
	// AsksForVolcano holds for a workload that was written for an operator with that flag.
	AsksForVolcano Test `json:"asksForVolcano,omitzero"`
	// PodGroup is the name of the one that the operator makes, if it does. {name} stands for the workload's.
	PodGroup string `json:"podGroup,omitempty"`
	// PodName may also hold {role} and {index}. Without it, the pods' names are generated.
	PodName string `json:"podName,omitempty"`
	// RoleLabel is the label in which a pod has its role.
	RoleLabel string `json:"roleLabel,omitempty"`
	// PodsWaitForAdmission is set if the operator creates no pod while the PodGroup is Pending.
	PodsWaitForAdmission bool `json:"podsWaitForAdmission,omitempty"`

	// Patchable lists what may be patched in a stored workload, and its operator then acts on: it updates
	// the PodGroup, and makes a deleted pod from the new template. All else takes a resubmission.
	Patchable []Field `json:"patchable,omitempty"`
}

// Field names what a fix can change in a workload, wherever its kind has that.
type Field string

// The fields.
const (
	FieldTemplate      Field = "template"
	FieldReplicas      Field = "replicas"
	FieldQueue         Field = "queue"
	FieldPriorityClass Field = "priorityClass"
	FieldMinMember     Field = "minMember"
	FieldMinResources  Field = "minResources"
)

var allFields = []Field{FieldTemplate, FieldReplicas, FieldQueue, FieldPriorityClass, FieldMinMember, FieldMinResources}

// RoleFields says where a kind has a pod template, or several that are laid out alike.
// All but At are paths from there.
type RoleFields struct {
	At Path `json:"at"`
	// Name is the role's, unless NameFrom or a map's key gives it.
	Name     string `json:"name,omitempty"`
	NameFrom Path   `json:"nameFrom,omitempty"`
	// Replicas counts as 1 where it is absent.
	Replicas Path `json:"replicas,omitempty"`
	Template Path `json:"template,omitempty"`
}

// A Test holds if status.conditions has Condition as true, or if Field has one of the values In.
type Test struct {
	Condition string   `json:"condition,omitempty"`
	Field     Path     `json:"field,omitempty"`
	In        []string `json:"in,omitempty"`
}

// Descriptions are a user's. Their methods also know the built-in ones, which they override.
type Descriptions []*Description

//go:embed kinds.yaml
var kindsFile []byte

var builtIn = sync.OnceValue(func() Descriptions {
	all, err := decode(kindsFile, func(*Description) error { return nil })
	if err != nil {
		panic(err)
	}
	return all
})

// All returns them with the built-in ones that they do not override.
func (ds Descriptions) All() Descriptions {
	return slices.Concat(ds, lists.Filter(builtIn(), func(d *Description) bool { return ds.Of(d.TypeMeta) == d }))
}

// Of returns the description of a type, or nil.
func (ds Descriptions) Of(meta metav1.TypeMeta) *Description {
	is := func(d *Description) bool { return d.TypeMeta == meta }
	d, found := lists.Find(ds, is)
	if !found {
		d, _ = lists.Find(builtIn(), is)
	}
	return d
}

// BuiltIn reports whether d is one of kinds.yaml.
func (d *Description) BuiltIn() bool { return slices.Contains(builtIn(), d) }

// HasConditions reports whether status.conditions is taken to be the usual list. A JobFlow has a map
// there, and so may a user's kind that shows its state only in a field.
func (d *Description) HasConditions() bool {
	if d.BuiltIn() {
		return d.TypeMeta != JobFlow
	}
	return d.Held.Condition+d.Completed.Condition+d.Failed.Condition != "" || d.Completed.Field+d.Failed.Field == ""
}

// objectTypes are those of an object's spec and status.
type objectTypes struct{ spec, status reflect.Type }

// madeTypes spares each object the making of its types. A built-in description is its own key.
// A user's goes by its JSON, since every object has a copy.
var madeTypes sync.Map

func (d *Description) types() (objectTypes, error) {
	var key any = d
	if !d.BuiltIn() {
		encoded, err := json.Marshal(d)
		if key = string(encoded); err != nil {
			return objectTypes{}, err
		}
	}
	if made, found := madeTypes.Load(key); found {
		return made.(objectTypes), nil
	}
	spec, status, err := d.layout()
	if err != nil {
		return objectTypes{}, err
	}
	if written := specTypes[d.TypeMeta]; written != nil && d.BuiltIn() {
		spec = written
	}
	madeTypes.Store(key, objectTypes{spec, status})
	return objectTypes{spec, status}, nil
}

// specTypes holds the specs of the kinds whose operators compute with more fields than a description names.
var specTypes = map[metav1.TypeMeta]reflect.Type{
	MPIJob:     reflect.TypeFor[MPIJobSpec](),
	RayCluster: reflect.TypeFor[RayClusterSpec](),
	RayJob:     reflect.TypeFor[RayJobSpec](),

	CronJob:     reflect.TypeFor[CronJobSpec](),
	JobFlow:     reflect.TypeFor[JobFlowSpec](),
	JobTemplate: reflect.TypeFor[vcbatch.JobSpec](),

	JobSet:                 reflect.TypeFor[JobSetSpec](),
	TrainJob:               reflect.TypeFor[TrainJobSpec](),
	TrainingRuntime:        reflect.TypeFor[RuntimeSpec](),
	ClusterTrainingRuntime: reflect.TypeFor[RuntimeSpec](),
	LeaderWorkerSet:        reflect.TypeFor[LeaderWorkerSetSpec](),
	SparkApplication:       reflect.TypeFor[SparkSpec](),
}
