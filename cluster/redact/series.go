package redact

import (
	"fmt"
	"regexp"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// Series redacts the inputs of many sessions, so that a name has one alias in
// all of them. It must Learn them all, and Settle, before it is asked anything.
// Each costs what it changes, and only the words of the names are kept of it.
type Series struct {
	r *redactor
	// original is the last cluster given, and redacted what became of it.
	original, redacted *cluster.Cluster
	keys               map[cluster.Key]cluster.Key
}

// NewSeries returns a Series that has learnt nothing.
func NewSeries(parseConfig func(string) (ConfigNames, error)) *Series {
	return &Series{r: &redactor{
		parseConfig: parseConfig, names: newAliases(),
		nodes: map[string]string{}, compared: map[string]bool{}, resources: map[string]string{},
	}}
}

// Learn notes the names in an input.
func (s *Series) Learn(in cluster.Input, origin cluster.Origin) {
	objects := s.original.Diff(in.Cluster).Put
	s.original = in.Cluster
	s.r.survey(in.Cluster, objects)
	s.r.setup(in.Setup)
	s.r.origin(origin, in.Setup)
	for _, o := range objects {
		if !forScripts(o) {
			s.r.object(cluster.Shareable(o))
		}
	}
}

// Settle chooses the aliases.
func (s *Series) Settle() {
	s.r.settle()
	s.original, s.redacted, s.keys = nil, cluster.New(), map[cluster.Key]cluster.Key{}
}

// Next returns one of the inputs that were learnt, redacted.
func (s *Series) Next(in cluster.Input, origin cluster.Origin) *Result {
	result := &Result{Input: cluster.Input{Setup: s.r.setup(in.Setup), Now: in.Now, Seed: in.Seed}, Origin: s.r.origin(origin, in.Setup)}
	for _, move := range in.Follow {
		move.Pod, move.Node = s.Name(move.Pod), s.Node(move.Node)
		result.Input.Follow = append(result.Input.Follow, move)
	}
	changes := s.original.Diff(in.Cluster)
	var delta cluster.Delta
	for _, key := range changes.Remove {
		if alias, found := s.keys[key]; found {
			delta.Remove = append(delta.Remove, alias)
			delete(s.keys, key)
		}
	}
	for _, o := range changes.Put {
		if forScripts(o) {
			continue
		}
		key, redacted := cluster.KeyOf(o), s.r.object(cluster.Shareable(o))
		if _, known := s.keys[key]; !known {
			s.keys[key] = cluster.KeyOf(redacted)
			result.Names = append(result.Names, Renaming{key, s.keys[key]})
		}
		delta.Put = append(delta.Put, redacted)
	}
	s.original, s.redacted = in.Cluster, s.redacted.Apply(delta)
	result.Input.Cluster = s.redacted
	if scripts := in.Cluster.Scores().Len(); scripts > 0 {
		result.Origin.Warn(cluster.WarnLeftOut,
			fmt.Sprintf("Redacting left out %s, which the configuration does not run.", text.Count(scripts, "scoring script")))
	}
	return result
}

func forScripts(o cluster.Object) bool {
	switch o.(type) {
	case *cluster.Score, *cluster.Indicant:
		return true
	}
	return false
}

// Name returns the alias of a name, or of NAMESPACE/NAME. One that no input has is masked.
func (s *Series) Name(name string) string {
	if !s.r.names.knows(name) {
		return masked
	}
	return s.r.names.of(name)
}

// Node is Name for a node.
func (s *Series) Node(name string) string {
	if alias, found := s.r.nodes[name]; found {
		return alias
	}
	return s.Name(name)
}

// Resource is Name for a resource.
func (s *Series) Resource(name string) string { return s.r.resource(name) }

// Text keeps of any text only figures, Kubernetes' and Volcano's words, and the aliases of names.
func (s *Series) Text(text string) string { return oneMask(s.r.message(text)) }

// Sentence is Text for a note or a verdict, whose own words stay too.
func (s *Series) Sentence(text string) string { return oneMask(replaceTerms(text, s.r.ownTerm)) }

var masks = regexp.MustCompile(`\*\*\*( \*\*\*)+`)

func oneMask(text string) string { return masks.ReplaceAllString(text, masked) }
