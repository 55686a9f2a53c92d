package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
)

// The errors of a lookup wrap one of these.
var (
	ErrNotFound  = errors.New("not found")
	ErrAmbiguous = errors.New("ambiguous")
)

// maxCandidates bounds the list in the error for an ambiguous name.
const maxCandidates = 12

// A query is one reading of a name. An empty namespace or kind matches any.
type query struct{ namespace, kind, name string }

// Find returns the workload that a name stands for: a Volcano Job, a PodGroup,
// a group that pods name, any owner of those, or failing all that a pod. The
// name is NAME, NAMESPACE/NAME, KIND/NAME or NAMESPACE/KIND/NAME. An empty
// namespace means any.
func (in *Inspector) Find(namespace, name string) (*Workload, error) {
	readings, err := readName(namespace, name)
	if err != nil {
		return nil, err
	}
	for _, q := range readings {
		switch found := in.lookUp(q); len(found) {
		case 0:
		case 1:
			return found[0].workload, nil
		default:
			return nil, ambiguous(name, found)
		}
	}
	return nil, in.notFound(name, readings)
}

func readName(namespace, name string) ([]query, error) {
	parts := strings.Split(name, "/")
	switch {
	case slices.Contains(parts, "") || len(parts) > 3:
		return nil, fmt.Errorf("%q is not a job's name: give NAME, NAMESPACE/NAME or KIND/NAME", name)
	case len(parts) == 1:
		return []query{{namespace, "", name}}, nil
	case len(parts) == 2:
		return []query{{namespace, parts[0], parts[1]}, {parts[0], "", parts[1]}}, nil
	}
	return []query{{parts[0], parts[1], parts[2]}}, nil
}

type match struct {
	key      cluster.Key
	workload *Workload
}

// String writes the arguments that name the match and nothing else.
func (m match) String() string {
	return fmt.Sprintf("%s/%s -n %s", typedKind(m.key.Kind), m.key.Name, m.key.Namespace)
}

// lookUp returns the distinct workloads that q matches.
func (in *Inspector) lookUp(q query) []match {
	var found []match
	add := func(key cluster.Key, w *Workload) {
		if !slices.ContainsFunc(found, func(m match) bool { return sameWorkload(m.workload, w) }) {
			found = append(found, match{key, w})
		}
	}
	namespaces := in.searched(q.namespace)
	for _, namespace := range namespaces {
		index := in.namespace(namespace).members()
		for _, key := range slices.SortedFunc(maps.Keys(index), compareKeys) {
			if key.Name == q.name && q.accepts(key.Kind) {
				add(key, in.workloadFor(key, index[key]))
			}
		}
	}
	if len(found) > 0 || !q.accepts(cluster.KindPod) {
		return found
	}
	for _, namespace := range namespaces {
		if pod := in.cluster.Pods().Get(namespace, q.name); pod != nil {
			add(cluster.KeyOf(pod), in.WorkloadOf(pod))
		}
	}
	return found
}

func sameWorkload(a, b *Workload) bool { return a.Owner == b.Owner && a.Group == b.Group }

func (in *Inspector) searched(namespace string) []string {
	if namespace == "" {
		return in.namespaceNames()
	}
	return []string{namespace}
}

func (q query) accepts(kind cluster.Kind) bool { return q.kind == "" || kind.IsCalled(q.kind) }

// typedKind returns a name of kind that matches no other.
func typedKind(kind cluster.Kind) string {
	switch kind {
	case cluster.KindVolcanoJob:
		return "vcjob"
	case cluster.KindBatchJob:
		return "job.batch"
	default:
		return strings.ToLower(kind.Name())
	}
}

func ambiguous(name string, found []match) error {
	var list strings.Builder
	for _, m := range lists.First(found, maxCandidates) {
		list.WriteString("\n  " + m.String())
	}
	if more := len(found) - maxCandidates; more > 0 {
		fmt.Fprintf(&list, "\n  and %d more", more)
	}
	return fmt.Errorf("%q is %w; name one of these:%s", name, ErrAmbiguous, list.String())
}

func (in *Inspector) notFound(name string, readings []query) error {
	q := readings[0]
	elsewhere := lists.Map(in.lookUp(query{name: q.name}), match.String)
	var near []string
	for _, namespace := range in.namespaceNames() {
		for key := range in.namespace(namespace).members() {
			if in.top(key) == key {
				near = append(near, key.Name)
			}
		}
	}
	slices.Sort(near)
	where := ""
	if len(readings) == 1 {
		where = inNamespace(q.namespace)
	}
	if readable := in.session.Origin.Namespace; readable != "" && readings[len(readings)-1].namespace != readable {
		where += fmt.Sprintf("; only the namespace %q could be read", readable)
	}
	hint := cmp.Or(suggest(elsewhere), suggest(text.Near(q.name, slices.Compact(near))), in.unreadHint())
	return fmt.Errorf("job %q %w%s%s", name, ErrNotFound, where, hint)
}

func inNamespace(namespace string) string {
	if namespace == "" {
		return ""
	}
	return fmt.Sprintf(" in namespace %q", namespace)
}

func suggest(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + text.Either(lists.First(names, maxNames)) + "?"
}

func (in *Inspector) unreadHint() string {
	if kinds := in.unread(cluster.KindPodGroup, cluster.KindPod); len(kinds) > 0 {
		return "; no " + strings.Join(kinds, " or ") + " objects were read"
	}
	return ""
}
