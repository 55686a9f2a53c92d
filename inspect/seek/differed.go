package seek

import (
	"context"
	"strings"
)

const differedWord = "differed"

// differed stops where a shadow's session shows that Volcano did otherwise.
type differed struct {
	// about has the terms that a difference must meet, rather than its step:
	// the shadow may have no step about what Volcano did.
	about Breakpoint
}

func (b *Breakpoint) addDiffered() {
	var d differed
	for _, k := range [...]key{job, pod, node} {
		d.about.names[k], b.names[k] = b.names[k], filter{}
	}
	b.triggers, b.particular = append([]Trigger{d}, b.triggers...), true
}

// Reads is no more than the events, since a session with a comparison never continues another.
func (differed) Reads() Reads { return Events }

func (d differed) In(_ context.Context, s *Scene) (Test, error) {
	differences, m := s.Session.Differences(), newMatcher(d.about, s)
	return func(step int) (bool, string, error) {
		var texts []string
		for _, c := range differences[step] {
			if m.matchesJob(c.Job) && m.names[pod].accepts(c.Pod) && m.names[node].accepts(c.Node) {
				texts = append(texts, c.Text)
			}
		}
		return len(texts) > 0, strings.Join(texts, "; "), nil
	}, nil
}
