package query

import (
	"errors"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// IsMistake reports whether an error is the expression's, and not about what a session lacks.
func IsMistake(err error) bool {
	return err != nil && !errors.Is(err, ErrAbsent) && !errors.Is(err, ErrUnknown)
}

// allKinds lists those that vcdebug reads, and any other in the cluster.
func allKinds(c *cluster.Cluster) []cluster.Kind {
	known := lists.Map(cluster.KnownKinds(), func(info cluster.KindInfo) cluster.Kind { return info.Kind })
	return lists.SortedSet(slices.Concat(known, cluster.DescribedKinds(nil), c.Kinds()))
}

// Find returns the key of an object in the input. The kind is any word that
// kubectl takes, and the name may begin with its namespace. An empty namespace
// means any. A PodGroup also goes by its top owner's name, and stands in for a
// job that the input does not hold.
func (s *Scope) Find(kind, namespace, name string) (cluster.Key, error) {
	c := s.session.Input.Cluster
	kinds := lists.Filter(allKinds(c), func(k cluster.Kind) bool { return k.IsCalled(kind) })
	if len(kinds) == 0 {
		words := lists.Map(allKinds(c), func(k cluster.Kind) string { return strings.ToLower(k.Name()) })
		return cluster.Key{}, mistake("no kind of object that the session has is called %q%s", kind, text.DidYouMean(kind, words))
	}
	if given, bare := cluster.SplitName(name); given != "" {
		namespace, name = given, bare
	}
	found := s.named(kinds, namespace, name)
	if len(found) == 0 && kind == "job" {
		found = s.named([]cluster.Kind{cluster.KindPodGroup}, namespace, name)
	}
	return s.only(found, kinds, namespace, name)
}

// kindsCalled returns those that a word stands for in an expression, where a job is a PodGroup.
func (s *Scope) kindsCalled(word string) []cluster.Kind {
	switch word {
	case "job":
		return []cluster.Kind{cluster.KindPodGroup}
	case "task":
		return []cluster.Kind{cluster.KindPod}
	}
	return lists.Filter(s.session.Input.Cluster.Kinds(), func(kind cluster.Kind) bool { return kind.IsCalled(word) })
}

// resolve returns the full name of an object of one kind.
func (s *Scope) resolve(kind cluster.Kind, name string) (string, error) {
	key := kind.Named(name)
	if s.session.Input.Cluster.Get(key) != nil {
		return name, nil
	}
	type outcome struct {
		name string
		err  error
	}
	cached, ok := s.names.Load(key)
	if !ok {
		kinds := []cluster.Kind{kind}
		found, err := s.only(s.named(kinds, key.Namespace, key.Name), kinds, key.Namespace, key.Name)
		cached = outcome{qualified(found), err}
		s.names.Store(key, cached)
	}
	return cached.(outcome).name, cached.(outcome).err
}

func (s *Scope) named(kinds []cluster.Kind, namespace, name string) (found []cluster.Key) {
	c := s.session.Input.Cluster
	inScope := func(o cluster.Object) bool {
		return namespace == "" || o.GetNamespace() == "" || o.GetNamespace() == namespace
	}
	for _, kind := range kinds {
		for o := range c.Of(kind).All() {
			if o.GetName() == name && inScope(o) {
				found = append(found, cluster.KeyOf(o))
			}
		}
		// As in kubectl, nodes are the core group's, not their metrics.
		if len(found) > 0 && kind.GroupKind().Group == "" {
			break
		}
	}
	if len(found) > 0 || !slices.Contains(kinds, cluster.KindPodGroup) {
		return found
	}
	for group := range c.PodGroups().All() {
		if inScope(group) && c.TopOwner(group).Name == name {
			found = append(found, cluster.KeyOf(group))
		}
	}
	return found
}

func (s *Scope) only(found []cluster.Key, kinds []cluster.Kind, namespace, name string) (cluster.Key, error) {
	const mostListed = 6
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		choices := lists.Map(lists.First(found, mostListed), spelt)
		if more := len(found) - mostListed; more > 0 {
			choices = append(choices, text.Count(more, "other"))
		}
		return cluster.Key{}, mistake("%q is ambiguous: name %s", name, text.Either(choices))
	}
	wanted := cluster.Key{Kind: kinds[0], Namespace: namespace, Name: name}
	if info, known := kinds[0].Info(); known && !info.Namespaced {
		wanted.Namespace = ""
	}
	if err := s.unread(kinds[0]); err != nil {
		return cluster.Key{}, unknown("%s is unknown: %v", wanted, err)
	}
	if read := s.session.Origin.Namespace; read != "" && wanted.Namespace != "" && wanted.Namespace != read {
		return cluster.Key{}, unknown("%s is unknown: only the namespace %q could be read", wanted, read)
	}
	return cluster.Key{}, absent("the session has no %s%s", wanted, lazily(func() string { return s.suggest(kinds, name) }))
}

func (s *Scope) suggest(kinds []cluster.Kind, name string) string {
	if elsewhere := s.named(kinds, "", name); len(elsewhere) > 0 {
		return "; did you mean " + text.Either(lists.Map(lists.First(elsewhere, 3), spelt)) + "?"
	}
	var names []string
	for _, kind := range kinds {
		for o := range s.session.Input.Cluster.Of(kind).All() {
			names = append(names, o.GetName())
		}
	}
	return text.DidYouMean(name, names)
}

// spelt names an object so that both an expression and the command get take it.
func spelt(key cluster.Key) string {
	kind := strings.ToLower(key.Kind.Name())
	switch key.Kind {
	case cluster.KindVolcanoJob:
		kind = "vcjob"
	case cluster.KindBatchJob:
		kind = "job.batch"
	}
	return kind + "/" + qualified(key)
}
