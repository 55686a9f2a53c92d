// Package arbiter scores nodes with the scripts in Arbiter's Score objects,
// which read the load that its ObservabilityIndicants hold.
package arbiter

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/sandbox"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// defaultWeight is that of Arbiter's own profile. At 1, the requests that nodeorder
// and binpack go by outweigh the load that a script measures.
const defaultWeight = 100

const (
	name = "arbiter"

	defaultRunMillis     = 100
	defaultSessionMillis = 5000
	memoryLimit          = 64 << 20
)

// replayLimits are far beyond what any recorded run took, and keep a trace
// that lacks a cut-off from hanging its reader.
var replayLimits = sandbox.Limits{Time: time.Minute, Memory: 8 * memoryLimit}

type plugin struct {
	s      *session.Session
	weight float64
	// home is the scheduler's own namespace.
	home string
	// scripts has an entry for each namespace with a Score, even a disabled one.
	scripts map[string][]*script

	limits sandbox.Limits
	// sessionLimit is the processor time of one script's runs together.
	sessionLimit time.Duration

	indicants map[string]nodeIndicants
	// nodes holds, by ID, what scripts see of the nodes scored so far.
	nodes []nodeJSON
	// cutOffs counts the scripts that were stopped.
	cutOffs int
}

type nodeJSON struct{ raw, indicants []byte }

var _ interface {
	session.NodeOrderer
	session.Shaper
} = (*plugin)(nil)

// Open makes the plugin's state for one session.
func Open(s *session.Session, entry *config.Plugin) session.Plugin {
	millis := func(key string, fallback int) time.Duration {
		if given := entry.Int(key, 0); given > 0 {
			return time.Duration(min(given, 3_600_000)) * time.Millisecond
		}
		return time.Duration(fallback) * time.Millisecond
	}
	p := &plugin{
		s: s, weight: float64(entry.Int("arbiter.weight", cmp.Or(s.Index.Input.Setup.ArbiterWeight, defaultWeight))),
		home:         cmp.Or(entry.String("arbiter.namespace"), metav1.NamespaceSystem),
		scripts:      map[string][]*script{},
		limits:       sandbox.Limits{Time: millis("arbiter.runMilliseconds", defaultRunMillis), Memory: memoryLimit},
		sessionLimit: millis("arbiter.sessionMilliseconds", defaultSessionMillis),
		nodes:        make([]nodeJSON, len(s.Nodes)),
	}
	if s.Options.Replay {
		p.limits = sandbox.Limits{Time: replayLimits.Time + p.limits.Time, Memory: replayLimits.Memory}
	}
	for score := range s.Cluster.Scores().All() {
		usable := p.scripts[score.Namespace]
		if score.Spec.Weight > 0 && strings.TrimSpace(score.Spec.Logic) != "" {
			usable = append(usable, p.newScript(score))
		} else {
			s.Warn(trace.CodeConfiguration, cluster.NameOf(score),
				"the Score %s never runs: it needs logic and a weight above 0", cluster.NameOf(score))
		}
		p.scripts[score.Namespace] = usable
	}
	if len(p.scripts) == 0 {
		s.Warn(trace.CodeConfiguration, name, "the plugin arbiter scores nothing: there is no Score object")
	}
	p.indicants = readIndicants(s)
	return p
}

// namespaceFor returns the namespace whose Scores judge t's nodes.
func (p *plugin) namespaceFor(t *session.Task) string {
	for _, namespace := range [...]string{t.Pod.Namespace, p.home} {
		if _, hasScores := p.scripts[namespace]; hasScores || namespace == metav1.NamespaceSystem {
			return namespace
		}
	}
	return metav1.NamespaceSystem
}

func (p *plugin) AppendShape(shape []byte, t *session.Task) []byte {
	return append(shape, p.namespaceFor(t)...)
}

func (p *plugin) Columns(t *session.Task) []session.Column {
	scripts := p.scripts[p.namespaceFor(t)]
	if len(scripts) == 0 || p.weight == 0 {
		return nil
	}
	return []session.Column{{Weight: p.weight, Scorer: &column{
		plugin: p, scripts: scripts, pod: newPod(t),
		consulted: map[*readSet]bool{}, runs: make([]trace.ScriptRun, len(p.nodes)*len(scripts)),
	}}}
}

func (p *plugin) jsonOf(n *session.Node) nodeJSON {
	seen := &p.nodes[n.ID]
	if seen.raw == nil {
		*seen = nodeJSON{encodeNode(n.Object), encode(p.indicants[n.Name()])}
	}
	return *seen
}

// encodePod and encodeNode give the messages that a trace holds, so that a
// script cannot print what was left out, and reads the same in a replay.
func encodePod(pod *cluster.Pod) []byte {
	seen := pod.API()
	seen.Status = cluster.Shareable(pod).(*cluster.Pod).Status
	return encode(seen)
}

func encodeNode(node *corev1.Node) []byte {
	seen := *node
	seen.Status = cluster.Shareable(node).(*corev1.Node).Status
	return encode(&seen)
}

// encode is for API objects and finite numbers, which always can be encoded.
func encode(value any) []byte {
	encoded, _ := json.Marshal(value)
	return encoded
}
