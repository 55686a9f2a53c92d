package workload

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

// The most names that an error lists as matching, and that it suggests.
const (
	maxCandidates  = 12
	maxSuggestions = 3
)

// Query is one reading of a name. An empty namespace or kind matches any.
type Query struct{ Namespace, kind, Name string }

// Find returns the workload that a name stands for: a Volcano Job, a PodGroup,
// a group that pods name, any owner of those, or failing all that a pod. The
// name is NAME, NAMESPACE/NAME, KIND/NAME or NAMESPACE/KIND/NAME. An empty
// namespace means any.
func (x *Index) Find(namespace, name string) (*Workload, error) {
	readings, err := readName(namespace, name)
	if err != nil {
		return nil, err
	}
	for _, q := range readings {
		switch found := x.lookUp(q); len(found) {
		case 0:
		case 1:
			return found[0].workload, nil
		default:
			return nil, ambiguous(name, found)
		}
	}
	return nil, x.notFound(name, readings)
}

// Written returns the one workload that a person's files hold, for a question without a name.
func (x *Index) Written() (*Workload, error) {
	var found []match
	seen := map[cluster.Key]bool{}
	for _, key := range x.session.Origin.Written {
		if pod, ok := x.cluster.Get(key).(*cluster.Pod); ok && pod.Job() != "" {
			key = cluster.KindPodGroup.Named(pod.Job())
		}
		if seen[key] {
			continue
		}
		if w := x.Of(key); w != nil && !seen[w.Owner] {
			seen[w.Owner], found = true, append(found, match{key, w})
		}
		seen[key] = true
	}
	switch len(found) {
	case 0:
		return nil, errors.New("name a job: the files hold no manifest of one")
	case 1:
		return found[0].workload, nil
	}
	return nil, fmt.Errorf("the files hold several jobs; %s", choices(found))
}

// Of returns the workload that an object is or owns, or nil.
func (x *Index) Of(key cluster.Key) *Workload {
	if pod, ok := x.cluster.Get(key).(*cluster.Pod); ok {
		return x.WorkloadOf(pod)
	}
	if m := x.namespace(key.Namespace).members()[key]; m != nil {
		return x.workloadFor(key, m)
	}
	return nil
}

func readName(namespace, name string) ([]Query, error) {
	parts := strings.Split(name, "/")
	switch {
	case slices.Contains(parts, "") || len(parts) > 3:
		return nil, fmt.Errorf("%q is not a job's name: give NAME, NAMESPACE/NAME or KIND/NAME", name)
	case len(parts) == 1:
		return []Query{{namespace, "", name}}, nil
	case len(parts) == 2:
		return []Query{{namespace, parts[0], parts[1]}, {parts[0], "", parts[1]}}, nil
	}
	return []Query{{parts[0], parts[1], parts[2]}}, nil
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
func (x *Index) lookUp(q Query) []match {
	var found []match
	add := func(key cluster.Key, w *Workload) {
		if !slices.ContainsFunc(found, func(m match) bool { return m.workload.Owner == w.Owner && m.workload.Group == w.Group }) {
			found = append(found, match{key, w})
		}
	}
	namespaces := x.Namespaces(q.Namespace)
	for _, namespace := range namespaces {
		index := x.namespace(namespace).members()
		for _, key := range slices.SortedFunc(maps.Keys(index), CompareKeys) {
			if key.Name == q.Name && q.accepts(key.Kind) {
				add(key, x.workloadFor(key, index[key]))
			}
		}
	}
	if len(found) > 0 || !q.accepts(cluster.KindPod) {
		return found
	}
	for _, namespace := range namespaces {
		if pod := x.cluster.Pods().Get(namespace, q.Name); pod != nil {
			add(cluster.KeyOf(pod), x.WorkloadOf(pod))
		}
	}
	return found
}

func (q Query) accepts(kind cluster.Kind) bool { return q.kind == "" || kind.IsCalled(q.kind) }

// typedKind returns a name of kind that matches no other.
func typedKind(kind cluster.Kind) string {
	switch kind {
	case cluster.KindVolcanoJob:
		return "vcjob"
	case cluster.KindBatchJob:
		return "job.batch"
	case "CronJob.batch", "CronJob.batch.volcano.sh":
		return strings.ToLower(string(kind))
	default:
		return strings.ToLower(kind.Name())
	}
}

func ambiguous(name string, found []match) error {
	return fmt.Errorf("%q is %w; %s", name, ErrAmbiguous, choices(found))
}

func choices(found []match) string {
	list := lists.Map(lists.First(found, maxCandidates), match.String)
	if more := len(found) - maxCandidates; more > 0 {
		list = append(list, fmt.Sprintf("and %d more", more))
	}
	return "name one of these:\n  " + strings.Join(list, "\n  ")
}

func (x *Index) notFound(name string, readings []Query) error {
	q := readings[0]
	elsewhere := lists.Map(x.lookUp(Query{Name: q.Name}), match.String)
	var near []string
	for _, namespace := range x.Namespaces("") {
		for key := range x.namespace(namespace).members() {
			if x.Top(key) == key {
				near = append(near, key.Name)
			}
		}
	}
	slices.Sort(near)
	where := ""
	if len(readings) == 1 {
		where = inNamespace(q.Namespace)
	}
	if readable := x.session.Origin.Namespace; readable != "" && readings[len(readings)-1].Namespace != readable {
		where += fmt.Sprintf("; only the namespace %q could be read", readable)
	}
	if x.session.Origin.Kind == cluster.FromProcess && x.IsUnread(cluster.KindVolcanoJob) {
		where += "; the captured scheduler knows a job only once it has a PodGroup or a pod of its own"
	}
	hint := cmp.Or(suggest(elsewhere), suggest(text.Near(q.Name, slices.Compact(near))))
	operators := lists.Filter(x.session.Origin.Unread, cluster.Kind.MayBeWorkload)
	if unread := append(lists.Filter([]cluster.Kind{cluster.KindPodGroup, cluster.KindPod}, x.IsUnread), operators...); hint == "" && len(unread) > 0 {
		hint = "; no " + text.Either(lists.Map(unread, cluster.Kind.Name)) + " objects were read"
	}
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
	return "; did you mean " + text.Either(lists.First(names, maxSuggestions)) + "?"
}

// PodQuery reads NAME, NAMESPACE/NAME or pod/NAME.
func PodQuery(namespace, name string) Query {
	before, after, qualified := strings.Cut(name, "/")
	switch {
	case !qualified:
		return Query{Namespace: namespace, Name: name}
	case Query{kind: before}.accepts(cluster.KindPod):
		return Query{Namespace: namespace, Name: after}
	}
	return Query{Namespace: before, Name: after}
}

// FindPod returns the one pod that q matches.
func (x *Index) FindPod(q Query) (*cluster.Pod, error) {
	var found, elsewhere []match
	var names []string
	for pod := range x.cluster.Pods().All() {
		inScope := q.Namespace == "" || pod.Namespace == q.Namespace
		switch {
		case pod.Name == q.Name && inScope:
			found = append(found, match{key: cluster.KeyOf(pod)})
		case pod.Name == q.Name:
			elsewhere = append(elsewhere, match{key: cluster.KeyOf(pod)})
		case inScope:
			names = append(names, pod.Name)
		}
	}
	switch len(found) {
	case 0:
		hint := suggest(append(lists.Map(elsewhere, match.String), text.Near(q.Name, names)...))
		return nil, fmt.Errorf("pod %q %w%s%s", q.Name, ErrNotFound, inNamespace(q.Namespace), hint)
	case 1:
		return x.cluster.Pods().Get(found[0].key.Namespace, q.Name), nil
	}
	return nil, ambiguous(q.Name, found)
}
