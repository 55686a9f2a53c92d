package rerun

import (
	"errors"
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// errNotFound lets a run over many sessions pass over those without the object.
var errNotFound = errors.New("not found")

// find returns the object KIND/NAME or NAMESPACE/KIND/NAME.
func (s *staging) find(reference string) (cluster.Object, error) {
	parts := strings.Split(reference, "/")
	if len(parts) == 2 {
		parts = append([]string{s.Namespace}, parts...)
	}
	if len(parts) != 3 {
		return nil, fmt.Errorf("%q is not KIND/NAME or NAMESPACE/KIND/NAME, such as vcjob/train", reference)
	}
	namespace, word, name := parts[0], parts[1], parts[2]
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
		return nil, fmt.Errorf("%s %q %w%s", word, name, errNotFound, text.DidYouMean(name, others))
	case 1:
		return found[0], nil
	}
	return nil, fmt.Errorf("%s could be %s", reference, text.Either(candidates[:min(len(candidates), 5)]))
}
