package nodes

import (
	"cmp"
	"slices"

	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/formula"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

const nodeGroupLabel = "volcano.sh/nodegroup-name"

// nodeGroup ties each queue to the groups of nodes that its affinity names.
type nodeGroup struct {
	s                        *session.Session
	inherit, strict, ordered bool
	concludes                bool
	// limits is nil unless the release has them.
	limits *groupLimits
}

var _ interface {
	session.Predicate
	session.NodeOrderer
	session.Shaper
	session.Concluder
	session.StepObserver
} = nodeGroup{}

// OpenNodeGroup opens the plugin nodegroup.
func OpenNodeGroup(s *session.Session, entry *config.Plugin) session.Plugin {
	p := nodeGroup{s: s, inherit: entry.Hierarchy, strict: isStrict(entry), ordered: entry.Bool("enablePreferredOrder", false)}
	p.concludes = s.SkipsRules(s.Profile.NodeGroupEndsPredicates)
	if s.Profile.LimitsNodeGroups {
		p.limits = newGroupLimits(s)
	}
	return p
}

func (p nodeGroup) Concludes() bool { return p.concludes }

func (p nodeGroup) Observe(change session.Change) { p.limits.observe(change) }

// queueOf returns the queue whose affinity applies to t, if any does.
func (p nodeGroup) queueOf(t *session.Task) string {
	if t.Job == nil {
		return ""
	}
	if !p.s.Profile.GroupsByPodsQueue {
		return t.Job.Queue.Name
	}
	for _, marks := range []map[string]string{t.Pod.Labels, t.Pod.Annotations} {
		if queue, ok := marks[vcbatch.QueueNameKey]; ok {
			return queue
		}
	}
	return t.Pod.Annotations[vcscheduling.QueueNameAnnotationKey]
}

func isStrict(entry *config.Plugin) bool { return entry.Bool("strict", true) }

// groups is a queue's affinity, as lists of node groups.
type groups struct{ required, preferred, forbidden, avoided []string }

// groupsOf returns nil if the queue's affinity, its own or inherited, names no group.
func groupsOf(c *cluster.Cluster, queue string, inherit bool) *groups {
	var affinity *vcscheduling.Affinity
	for _, q := range c.QueueChain(queue) {
		affinity = q.Spec.Affinity
		if affinity != nil || !inherit {
			break
		}
	}
	if affinity == nil {
		return nil
	}
	g := &groups{}
	if a := affinity.NodeGroupAffinity; a != nil {
		g.required, g.preferred = a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution
	}
	if a := affinity.NodeGroupAntiAffinity; a != nil {
		g.forbidden, g.avoided = a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution
	}
	if len(g.required)+len(g.preferred)+len(g.forbidden)+len(g.avoided) == 0 {
		return nil
	}
	return g
}

// allow lets a queue use even the groups that it would rather avoid (plugins/nodegroup/nodegroup.go, predicate).
func (g *groups) allow(group string) bool {
	wanted := slices.Contains(g.required, group) || slices.Contains(g.preferred, group)
	return slices.Contains(g.avoided, group) || wanted && !slices.Contains(g.forbidden, group)
}

// AllowedGroups returns the groups of nodes that the plugin lets a queue use.
func AllowedGroups(c *cluster.Cluster, entry *config.Plugin, queue string) []string {
	g := cmp.Or(groupsOf(c, queue, entry.Hierarchy), new(groups))
	return lists.Filter(slices.Concat(g.required, g.preferred, g.avoided), g.allow)
}

// LeavesNoNode reports whether the plugin refuses a queue every node, as it is strict and the queue has no affinity.
func LeavesNoNode(c *cluster.Cluster, p *profile.Profile, entry *config.Plugin, queue string) bool {
	return !p.GroupsByPodsQueue && isStrict(entry) && groupsOf(c, queue, entry.Hierarchy) == nil
}

func (p nodeGroup) AppendShape(shape []byte, t *session.Task) []byte {
	return append(shape, p.queueOf(t)...)
}

func (p nodeGroup) Rules(t *session.Task) ([]session.Rule, trace.Verdict) {
	queue := p.queueOf(t)
	if queue == "" {
		return nil, session.Permit
	}
	g := groupsOf(p.s.Cluster, queue, p.inherit)
	return append([]session.Rule{nodeRule(func(n *session.Node, reasons trace.Refusal) trace.Refusal {
		group, labelled := n.Object.Labels[nodeGroupLabel]
		if labelled && g != nil && g.allow(group) || !labelled && g == nil && !p.strict {
			return reasons
		}
		return append(reasons, trace.Reason{Code: trace.CodeNodeGroup, Subject: group})
	})}, p.limits.rules(t)...), session.Permit
}

func (p nodeGroup) Columns(t *session.Task) []session.Column {
	g := groupsOf(p.s.Cluster, p.queueOf(t), p.inherit)
	if g == nil {
		return nil
	}
	return []session.Column{{Weight: 1, Scorer: groupScorer{g, p.bonuses(g)}}}
}

// bonuses returns each preferred group's bonus. One that is listed again takes
// its last place, and counts once (plugins/nodegroup/nodegroup.go, newQueueGroupAffinity).
func (p nodeGroup) bonuses(g *groups) map[string]float64 {
	listed, bonuses := len(g.preferred), map[string]float64{}
	if !p.s.Profile.Uncorrected {
		listed = len(lists.SortedSet(g.preferred))
	}
	for rank, group := range g.preferred {
		_, again := bonuses[group]
		if !p.ordered {
			bonuses[group] = 50
		} else if !again || !p.s.Profile.Uncorrected {
			bonuses[group] = 50 * float64(listed-rank) / float64(listed)
		}
	}
	return bonuses
}

type groupScorer struct {
	*groups
	bonusOf map[string]float64
}

// bonuses returns what a node's group earns for being required, and for being preferred.
func (g groupScorer) bonuses(n *session.Node) (required, preferred float64, avoided bool) {
	group := n.Object.Labels[nodeGroupLabel]
	return 100 * float64(lists.OneIf(slices.Contains(g.required, group))), g.bonusOf[group], slices.Contains(g.avoided, group)
}

func (g groupScorer) Score(n *session.Node) float64 {
	if required, preferred, avoided := g.bonuses(n); !avoided {
		return required + preferred
	}
	return -1
}

func (g groupScorer) Formula(n *session.Node, _ *vector.Space) formula.Expr {
	if required, preferred, avoided := g.bonuses(n); !avoided {
		return formula.Figure("required group", required).Plus(formula.Figure("preferred group", preferred))
	}
	return formula.Because(-1, "the queue would rather avoid its group")
}
