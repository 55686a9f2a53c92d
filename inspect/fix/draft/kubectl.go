package draft

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Kubectl holds the flags that aim kubectl at the cluster, as the user who read it.
type Kubectl []string

// command returns a kubectl command line, quoted for a POSIX shell.
func (k Kubectl) command(verb string, args ...[]string) string {
	return text.Command(slices.Concat([]string{"kubectl"}, k, []string{verb}, slices.Concat(args...))...)
}

func (k Kubectl) create(manifest []byte) string {
	return k.command("create", flags("-f", "-")) + " <<'EOF'\n" + string(manifest) + "EOF"
}

// patchLocally returns the command that patches a file, given as a shell's
// word, and prints the result. It reaches no cluster.
func patchLocally(file string, p patch, output string) string {
	return "kubectl patch --local -f " + file + " " + text.Command(append(p.flags(), "-o", output)...)
}

func flags(words ...string) []string { return words }

// target returns the arguments that name objects of one kind and namespace.
func (d *Draft) target(keys ...cluster.Key) []string {
	resource := d.resourceOf(keys[0])
	names := slices.Compact(slices.Sorted(slices.Values(lists.Map(keys, func(key cluster.Key) string { return key.Name }))))
	args := append([]string{resource}, names...)
	if slices.ContainsFunc(args, looksLikeFlag) {
		args = lists.Map(names, func(name string) string { return strings.TrimLeft(resource, "-") + "/" + name })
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
