package draft

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// A phase is a part of a script. Their order is what makes it safe: all that
// can be refused comes before all that cannot be undone.
type phase uint8

const (
	checking  phase = iota // Is what will be deleted as it was read?
	preparing              // Queues are opened, and objects created.
	patching
	trying // Each replacement is saved, and sent as a dry run.
	deleting
	replacing
	phases
)

// A script is a draft's commands, as they are being written.
type script struct {
	*Draft
	kubectl Kubectl
	lines   [phases][]string
	// checked holds what must be unchanged, and resubmissions counts the pairs of saved files.
	checked       []*batch
	resubmissions int
	// merged holds what each object's merge patch does.
	merged map[cluster.Key][]operation
	// awaiting is the last command that only waits for another's effect.
	awaiting string
	err      error
}

// Commands returns what a person runs: a comment for each step by hand, then
// one chain of commands that stops at the first failure.
func (d *Draft) Commands(k Kubectl) ([]string, error) {
	s := &script{Draft: d, kubectl: k, merged: map[cluster.Key][]operation{}}
	for _, step := range d.steps {
		step(s)
	}
	for _, b := range s.batchEdits() {
		s.write(b)
	}
	s.wake()
	s.writeChecks()

	commands, lines := lists.Map(slices.Concat(d.byHand, s.manifestSteps()), Comment), slices.Concat(s.lines[:]...)
	if last := len(lines) - 1; last >= 0 && lines[last] == s.awaiting {
		lines = lines[:last]
	}
	if len(lines) > 0 {
		commands = append(commands, chain(lines))
	}
	return commands, s.err
}

// Comment gives a step that no command can do as a shell's comment.
func Comment(what string) string { return "# " + text.Safe(what) }

// chain joins commands with &&, since a shell runs every pasted line whatever
// became of the last. The operator goes before a here-document.
func chain(commands []string) string {
	for i := range len(commands) - 1 {
		line, document, hasDocument := strings.Cut(commands[i], "\n")
		commands[i] = line + " &&"
		if hasDocument {
			commands[i] += "\n" + document
		}
	}
	return strings.Join(commands, "\n")
}

// fail keeps any errors for [Draft.Commands] to return.
func (s *script) fail(errs ...error) { s.err = errors.Join(append(errs, s.err)...) }

func (s *script) add(p phase, commands ...string) { s.lines[p] = append(s.lines[p], commands...) }

func (s *script) run(p phase, verb string, args ...[]string) {
	s.add(p, s.kubectl.command(verb, args...))
}

// A batch is the objects that one command acts on: of one kind, in one
// namespace, and with one patch.
type batch struct {
	verb verb
	// Only a resubmission has more patches than one.
	patches []patch
	keys    []cluster.Key
}

// batched adds an object to the first batch that can take it, or else to a new one.
func batched(all []*batch, v verb, key cluster.Key, patches ...patch) []*batch {
	for _, b := range all {
		if v != create && b.verb == v && slices.Equal(b.patches, patches) && b.keys[0].Kind == key.Kind && b.keys[0].Namespace == key.Namespace {
			b.keys = append(b.keys, key)
			return all
		}
	}
	return append(all, &batch{v, patches, []cluster.Key{key}})
}

func (s *script) batchEdits() (all []*batch) {
	for _, e := range slices.DeleteFunc(s.commanded(), (*edit).overStored) {
		switch verb := e.verb(); verb {
		case update:
			if p := s.patchInPlace(e); !p.empty() {
				all = batched(all, verb, e.key, p)
			}
		case resubmit:
			all = batched(all, verb, e.key, s.patchesForReplacement(e)...)
		default:
			all = batched(all, verb, e.key)
		}
	}
	return all
}

func (s *script) write(b *batch) {
	target := s.target(b.keys...)
	switch b.verb {
	case create:
		manifest, err := yaml.Marshal(withoutEmpty(s.decoded(cluster.Marshal(s.byKey[b.keys[0]].after))))
		s.fail(err)
		s.add(preparing, s.kubectl.create(manifest))
		if b.keys[0].Kind == cluster.KindQueue {
			s.awaitOpen(b.keys[0])
		}
	case update:
		p := b.patches[0]
		if p.kind != "json" { // It cannot carry its own tests.
			s.check(b.keys...)
		}
		if p.kind == "merge" {
			s.checkWritten(b.keys)
		}
		s.run(patching, "patch", target, p.flags())
		for _, key := range b.keys {
			if s.byKey[key].restartsPods(s.in.Cluster) {
				s.checkProgress(key)
			}
			s.deleteWaiting(s.byKey[key].outdated)
		}
	case remove:
		s.check(b.keys...)
		s.run(deleting, "delete", target)
	case resubmit:
		s.check(b.keys...)
		s.resubmit(b)
	}
}

// deleteWaiting deletes pods, unless one has been given a node.
func (s *script) deleteWaiting(pods []cluster.Key) {
	if len(pods) > 0 {
		s.check(pods...)
		s.run(deleting, "delete", s.target(pods...))
	}
}

// awaitOpen holds the next command back until a queue's controller has opened it.
func (s *script) awaitOpen(queue cluster.Key) {
	s.awaiting = s.kubectl.command("wait", s.target(queue), flags("--for", "jsonpath={.status.state}=Open"))
	s.add(preparing, s.awaiting)
}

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
	names := lists.SortedSet(lists.Map(keys, func(key cluster.Key) string { return key.Name }))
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
// PodGroups, so a custom kind is given with its group. A described one also gets the
// version that its paths are for, which need not be the one that kubectl prefers.
func (d *Draft) resourceOf(key cluster.Key) string {
	kind := key.Kind.GroupKind()
	if o, ok := d.in.Cluster.Get(key).(*custom.Object); ok {
		return cmp.Or(o.Description().Resource, strings.ToLower(o.Kind)) + "." + o.GroupVersionKind().Version + "." + kind.Group
	}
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
