package rerun

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// errNotFound lets a run over many sessions pass over those without the object.
var errNotFound = errors.New("not found")

// find returns the object KIND/NAME or NAMESPACE/KIND/NAME.
func (s *staging) find(reference string) (cluster.Object, error) {
	switch parts := strings.Split(reference, "/"); len(parts) {
	case 2:
		return s.lookUp(s.Namespace, parts[0], parts[1])
	case 3:
		return s.lookUp(parts[0], parts[1], parts[2])
	}
	return nil, fmt.Errorf("%q is not KIND/NAME or NAMESPACE/KIND/NAME, such as vcjob/train", reference)
}

// findNode takes NAME or, as kubectl drain does, node/NAME.
func (s *staging) findNode(name string) (*corev1.Node, error) {
	o, err := s.lookUp("", "node", strings.TrimPrefix(name, "node/"))
	node, isNode := o.(*corev1.Node)
	if err == nil && !isNode {
		return nil, fmt.Errorf("%s is not a node", cluster.KeyOf(o))
	}
	return node, err
}

func (s *staging) lookUp(namespace, word, name string) (cluster.Object, error) {
	var found []cluster.Object
	var candidates, others []string
	for _, kind := range s.sim.Cluster().Kinds() {
		if !kind.IsCalled(word) {
			continue
		}
		for o := range s.sim.Cluster().Of(kind).All() {
			switch {
			case namespace != "" && o.GetNamespace() != "" && o.GetNamespace() != namespace:
			case o.GetName() == name:
				found = append(found, o)
				candidates = append(candidates, strings.TrimPrefix(o.GetNamespace()+"/"+strings.ToLower(string(kind))+"/"+name, "/"))
			default:
				others = append(others, o.GetName())
			}
		}
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("%s %q %w%s", word, name, errNotFound, cmp.Or(s.unread(namespace, word), text.DidYouMean(name, others)))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%s/%s could be %s", word, name, text.Either(lists.First(candidates, 5)))
}

// unread says why an object that is not in the input may be in the cluster, after a comma, or returns "".
func (s *staging) unread(namespace, word string) string {
	for _, info := range cluster.KnownKinds() {
		switch only := s.origin.Namespace; {
		case !info.Kind.IsCalled(word):
		case s.origin.IsUnread(info.Kind):
			return ", but " + cluster.Doubt{Code: cluster.DoubtUnread, Kind: info.Kind}.Reason()
		case info.Namespaced && only != "" && only != namespace:
			return ", but only the namespace " + only + " was read"
		}
	}
	return ""
}
