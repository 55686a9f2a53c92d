package simulation

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// Change is an edit of one object.
type Change struct {
	Op         Op     `json:"op"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Patch is a JSON merge patch. On a bare pod it stands for re-creating it.
	Patch json.RawMessage `json:"patch,omitempty"`
	// Object is the manifest to create. It replaces any object of its name.
	Object json.RawMessage `json:"object,omitempty"`
}

// Op is the kind of a Change.
type Op string

// The operations. Deleting an object also removes what it owns.
const (
	OpPatch  Op = "patch"
	OpCreate Op = "create"
	OpDelete Op = "delete"
)

// Key returns the key of the object that c edits.
func (c Change) Key() cluster.Key {
	return cluster.Key{Kind: cluster.KindFor(c.APIVersion, c.Kind), Namespace: c.Namespace, Name: c.Name}
}

func changeOf(op Op, o cluster.Object) Change {
	key := cluster.KeyOf(o)
	return Change{Op: op, APIVersion: cluster.APIVersionOf(o), Kind: key.Kind.Name(), Namespace: key.Namespace, Name: key.Name}
}

// Delete returns the change that removes o.
func Delete(o cluster.Object) Change { return changeOf(OpDelete, o) }

// Create returns the change that adds o.
func Create(o cluster.Object) (Change, error) {
	change := changeOf(OpCreate, o)
	var err error
	change.Object, err = cluster.Marshal(o)
	return change, err
}

// Patch returns the change that makes after of before.
func Patch(before, after cluster.Object) (Change, error) {
	change := changeOf(OpPatch, before)
	from, errFrom := cluster.Marshal(before)
	to, errTo := cluster.Marshal(after)
	if err := errors.Join(errFrom, errTo); err != nil {
		return change, err
	}
	var err error
	change.Patch, err = jsonpatch.CreateMergePatch(from, to)
	return change, err
}

// Apply returns in as it would be read had changes been made to its files.
// No controller has reacted yet, but quotas count the pods that are left.
func Apply(in cluster.Input, changes ...Change) (cluster.Input, error) {
	c := newMemory().pass(in)
	if err := c.change(changes); err != nil {
		return cluster.Input{}, err
	}
	return c.end(), nil
}

func (c *pass) change(changes []Change) error {
	in := &c.input
	in.CutOffs, in.Follow = nil, nil
	var deleted []cluster.Key
	for _, change := range changes {
		if change.Op == OpDelete {
			deleted = append(deleted, change.Key())
		}
	}
	for _, o := range OwnershipIn(withoutDisowned(in.Cluster, changes)).Dependents(deleted...) {
		c.remove(cluster.KeyOf(o))
	}
	// Defaults are looked up in the cluster, which must first know new classes.
	known := in.Cluster
	later := func(change Change) int { return lists.OneIf(!isClass(change.Key().Kind)) }
	for _, change := range slices.SortedStableFunc(slices.Values(changes), func(a, b Change) int { return later(a) - later(b) }) {
		o, err := c.edited(change)
		switch {
		case err != nil:
			return fmt.Errorf("%s %s: %w", change.Op, change.Key(), err)
		case o == nil:
			c.remove(change.Key())
			continue
		}
		o = known.WithDefaults(o)
		c.create(o)
		if isClass(cluster.KindOf(o)) {
			known = known.Apply(cluster.Delta{Put: []cluster.Object{o}})
		}
		if config, ok := o.(*corev1.ConfigMap); ok && in.Setup.ConfigFile == "" && config.Data[cluster.ConfigKey] != "" {
			in.Setup.Config, in.Setup.ConfigMap = config.Data[cluster.ConfigKey], cluster.KeyOf(config)
		}
	}
	return nil
}

func isClass(kind cluster.Kind) bool {
	return kind == cluster.KindPriorityClass || kind == cluster.KindRuntimeClass || kind == cluster.KindStorageClass
}

// Disowning is the merge patch that frees an object from its owners.
const Disowning = `{"metadata":{"ownerReferences":null}}`

// Disown returns the change that keeps o when its owner is deleted.
func Disown(o cluster.Object) Change {
	change := changeOf(OpPatch, o)
	change.Patch = json.RawMessage(Disowning)
	return change
}

// withoutDisowned returns c less the objects that changes take from their owners.
func withoutDisowned(c *cluster.Cluster, changes []Change) *cluster.Cluster {
	var delta cluster.Delta
	for _, change := range changes {
		if string(change.Patch) == Disowning {
			delta.Remove = append(delta.Remove, change.Key())
		}
	}
	return c.Apply(delta)
}

var errNotFound = errors.New("no such object")

// edited returns the object that change leaves, or nil.
func (c *pass) edited(change Change) (cluster.Object, error) {
	switch change.Op {
	case OpDelete:
		if c.Base.Get(change.Key()) == nil && c.Get(change.Key()) == nil {
			return nil, errNotFound
		}
		return nil, nil
	case OpCreate:
		return decode(change, change.Object)
	case OpPatch:
		o := c.Get(change.Key())
		if o == nil {
			return nil, errNotFound
		}
		manifest, err := cluster.Marshal(o)
		if err != nil {
			return nil, err
		}
		if manifest, err = jsonpatch.MergePatch(manifest, change.Patch); err != nil {
			return nil, err
		}
		return decode(change, manifest)
	}
	return nil, errors.New("the operations are patch, create and delete")
}

func decode(change Change, manifest []byte) (cluster.Object, error) {
	o, err := cluster.Unmarshal(manifest)
	if err == nil && cluster.KeyOf(o) != change.Key() {
		return nil, fmt.Errorf("the result is another object, %s", cluster.KeyOf(o))
	}
	return o, err
}
