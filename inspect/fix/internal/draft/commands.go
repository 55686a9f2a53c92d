package draft

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Kubectl holds the flags that aim kubectl at the cluster.
type Kubectl []string

// Command returns a kubectl command line, quoted for a POSIX shell.
func (k Kubectl) Command(args ...string) string {
	return text.Command(slices.Concat([]string{"kubectl"}, k, args)...)
}

func (k Kubectl) create(manifest []byte) string {
	return k.Command("create", "-f", "-") + " <<'EOF'\n" + string(manifest) + "EOF"
}

// A step is a command, once it is known how to aim kubectl.
type step func(Kubectl) string

// once reports whether this is the first call with id.
func (d *Draft) once(id string) bool {
	done := d.done[id]
	d.done[id] = true
	return !done
}

// ByHand adds a step that no command can do. It is given as a shell's comment.
func (d *Draft) ByHand(what string) {
	if d.once(what) {
		d.steps = append(d.steps, func(Kubectl) string { return "# " + text.Safe(what) })
	}
}

// Run adds a kubectl command that takes the place of the one for key's edit.
func (d *Draft) Run(key cluster.Key, verb string, flags ...string) {
	if e := d.byKey[key]; e != nil {
		e.implied = true
	}
	d.steps = append(d.steps, func(k Kubectl) string { return k.Command(slices.Concat([]string{verb}, d.target(key), flags)...) })
}

// OpenQueue opens a queue by a Command, since the queue's controller owns its status.
func (d *Draft) OpenQueue(name string) {
	key := cluster.Key{Kind: cluster.KindQueue, Name: name}
	Edit(d, key, func(queue *vcscheduling.Queue) {
		queue.Status.State = vcscheduling.QueueStateOpen
		quoted := func(s string) []byte {
			encoded, _ := json.Marshal(s) // A string always encodes.
			return text.SafeJSON(encoded)
		}
		manifest := fmt.Appendf(nil, "apiVersion: bus.volcano.sh/v1alpha1\nkind: Command\nmetadata: {generateName: open-, namespace: default}\n"+
			"action: OpenQueue\ntarget: {apiVersion: %s, kind: Queue, name: %s,\n  uid: %s}\n", vcscheduling.SchemeGroupVersion, quoted(name), quoted(string(queue.UID)))
		d.steps = append(d.steps, func(k Kubectl) string { return k.create(manifest) })
	})
}

// Uncordon lets nodes take pods again.
func (d *Draft) Uncordon(names ...string) {
	for _, name := range names {
		key := cluster.Key{Kind: cluster.KindNode, Name: name}
		Edit(d, key, func(node *corev1.Node) {
			node.Spec.Unschedulable = false
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnschedulable })
			d.byKey[key].implied = true
		})
	}
	if slices.ContainsFunc(names, looksLikeFlag) {
		names = slices.Concat([]string{"--"}, names)
	}
	d.steps = append(d.steps, func(k Kubectl) string { return k.Command(slices.Concat([]string{"uncordon"}, names)...) })
}

// Heal makes a node ready and free of pressure, as a repair by hand would.
func (d *Draft) Heal(name string) {
	key := cluster.Key{Kind: cluster.KindNode, Name: name}
	Edit(d, key, func(node *corev1.Node) {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool {
			return strings.HasPrefix(t.Key, "node.kubernetes.io/") && t.Key != corev1.TaintNodeUnschedulable
		})
		d.byKey[key].implied = true
	})
}

// A batch is the edits that one command makes: of one kind, in one namespace,
// and with one patch.
type batch struct {
	verb  verb
	patch patch
	keys  []cluster.Key
}

type verb uint8

// The verbs, in the order that their commands are given.
const (
	deleting verb = iota
	creating
	patching
	resubmitting
)

// Commands returns what a person runs.
func (d *Draft) Commands(k Kubectl) ([]string, error) {
	var commands []string
	for _, step := range d.steps {
		commands = append(commands, step(k))
	}
	batches, err := d.batches()
	for _, b := range batches {
		target := d.target(b.keys...)
		switch b.verb {
		case deleting:
			commands = append(commands, k.Command(append([]string{"delete"}, target...)...))
		case creating:
			manifest, failure := manifestOf(d.byKey[b.keys[0]].after)
			commands, err = append(commands, k.create(manifest)), errors.Join(err, failure)
		case patching:
			commands = append(commands, k.Command(slices.Concat([]string{"patch"}, target, b.patch.flags())...))
		case resubmitting:
			// The cluster's own copy is edited, since ours lacks what scheduling does not read.
			// The file is what is left if the API server refuses the new one.
			file := unsafeInFileName.ReplaceAllString(b.keys[0].Name, "_") + ".before.yaml"
			commands = append(commands,
				k.Command(slices.Concat([]string{"get"}, target, []string{"-o", "yaml"})...)+" > "+text.Quote(file),
				Kubectl{}.Command(slices.Concat([]string{"patch", "--local", "-f", file}, b.patch.flags(), []string{"-o", "json"})...)+
					" | "+k.Command("replace", "--force", "--cascade=foreground", "-f", "-"))
		}
	}
	if len(d.replaced) > 0 {
		commands = append(commands, k.Command(append([]string{"delete"}, d.target(d.replaced...)...)...))
	}
	return commands, err
}

var unsafeInFileName = regexp.MustCompile(`^[.-]|[^a-zA-Z0-9.-]`)

func (d *Draft) batches() ([]*batch, error) {
	var batches []*batch
	for _, e := range d.edits {
		if e.implied {
			continue
		}
		b := batch{verb: e.verb(), keys: []cluster.Key{e.key}}
		if b.verb >= patching {
			var err error
			if b.patch, err = patchOf(e); err != nil {
				return nil, fmt.Errorf("patch %s: %w", e.key, err)
			} else if b.patch.empty() {
				continue
			}
		}
		at := slices.IndexFunc(batches, func(other *batch) bool {
			return other.verb == b.verb && b.verb != creating && other.patch == b.patch &&
				other.keys[0].Kind == e.key.Kind && other.keys[0].Namespace == e.key.Namespace
		})
		if at < 0 {
			batches = append(batches, &b)
		} else {
			batches[at].keys = append(batches[at].keys, e.key)
		}
	}
	slices.SortStableFunc(batches, func(a, b *batch) int { return int(a.verb) - int(b.verb) })
	return batches, nil
}

func (e *edit) verb() verb {
	switch {
	case e.after == nil:
		return deleting
	case e.before == nil:
		return creating
	case e.anew || needsNewPod(e):
		return resubmitting
	}
	return patching
}

// target returns the arguments that name objects of one kind and namespace.
func (d *Draft) target(keys ...cluster.Key) []string {
	resource := d.resourceOf(keys[0])
	var names []string
	for _, key := range keys {
		if !slices.Contains(names, key.Name) {
			names = append(names, key.Name)
		}
	}
	args := append([]string{resource}, names...)
	if slices.ContainsFunc(args, looksLikeFlag) {
		args = nil
		for _, name := range names {
			args = append(args, strings.TrimLeft(resource, "-")+"/"+name)
		}
	}
	if keys[0].Namespace != "" {
		args = append(args, "-n", keys[0].Namespace)
	}
	return args
}

func looksLikeFlag(name string) bool { return strings.HasPrefix(name, "-") }

// resourceOf names a kind to kubectl. Other projects also serve queues and
// PodGroups, so a custom kind is given with its group.
func (d *Draft) resourceOf(key cluster.Key) string {
	kind := key.Kind.GroupKind()
	if o := d.in.Cluster.Get(key); o != nil {
		kind.Group = schema.FromAPIVersionAndKind(cluster.APIVersionOf(o), "").Group
	}
	switch {
	case key.Kind == cluster.KindVolcanoJob:
		return "vcjob"
	case kind.Group == "" || kind.Group == "apps":
		return strings.ToLower(kind.Kind)
	}
	return strings.ToLower(kind.Kind) + "." + kind.Group
}

func manifestOf(o cluster.Object) ([]byte, error) {
	encoded, err := cluster.Marshal(o)
	if err != nil {
		return nil, err
	}
	var manifest object
	if err := json.Unmarshal(encoded, &manifest); err != nil {
		return nil, err
	}
	delete(manifest, "status")
	return yaml.Marshal(withoutEmpty(manifest))
}
