package nodes

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	corehelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// A ruleMaker returns a task's rule, or none if no node could fail it, or
// else the verdict that rejects the task whatever the node.
type ruleMaker func(*session.Task) (session.Rule, *trace.Verdict)

// ruleMakers is a Predicate made of rules, in the order they apply.
type ruleMakers []ruleMaker

func (makers ruleMakers) Rules(t *session.Task) (rules []session.Rule, verdict trace.Verdict) {
	for _, makeRule := range makers {
		rule, rejection := makeRule(t)
		if rejection != nil {
			return nil, *rejection
		}
		if rule != nil {
			rules = append(rules, rule)
		}
	}
	return rules, session.Permit
}

// filter is a plugin's rules in every outlook.
type filter struct {
	ruleMakers
	in func(session.Outlook) ruleMakers
}

func newFilter(v *view, makers func(*view) ruleMakers) filter {
	return filter{makers(v), func(outlook session.Outlook) ruleMakers { return makers(v.in(outlook)) }}
}

func (f filter) RulesIn(outlook session.Outlook, t *session.Task) []session.Rule {
	rules, _ := f.in(outlook).Rules(t)
	return rules
}

// nodeRule is a rule that reads nothing but the node it is asked about.
type nodeRule func(n *session.Node, reasons trace.Refusal) trace.Refusal

func (r nodeRule) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal { return r(n, reasons) }

// simpleRule is a nodeRule with one reason.
type simpleRule struct {
	reason  trace.Reason
	refuses func(*session.Node) bool
}

func (r *simpleRule) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	if r.refuses(n) {
		return append(reasons, r.reason)
	}
	return reasons
}

// byLabels is a rule that reads nothing of a node but these labels, its taints and its cordon.
type byLabels struct {
	session.Rule
	keys []string
}

func (r byLabels) Labels() []string { return r.keys }

// keysIn returns the labels that a node selector reads. One that names nodes goes by their hostnames.
func keysIn(selector *corev1.NodeSelector) (keys []string) {
	if selector == nil {
		return nil
	}
	for i := range selector.NodeSelectorTerms {
		term := &selector.NodeSelectorTerms[i]
		for j := range term.MatchExpressions {
			keys = append(keys, term.MatchExpressions[j].Key)
		}
		if len(term.MatchFields) > 0 {
			keys = append(keys, corev1.LabelHostname)
		}
	}
	return keys
}

type podCount struct{ outlook session.Outlook }

func (c podCount) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	if c.outlook.Pods(n) >= n.Allocatable[vector.Pods] {
		return append(reasons, trace.Reason{Code: trace.CodeTooManyPods, Resolvable: true})
	}
	return reasons
}

func (v *view) podCountRule(*session.Task) (session.Rule, *trace.Verdict) {
	return podCount{v.outlook}, nil
}

func tolerates(pod *index.Pod, taint *corev1.Taint) bool {
	const comparisonOperators = false // Their feature gate is off in Volcano.
	return corehelper.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, taint, comparisonOperators)
}

func untolerated(pod *index.Pod, taints []index.Taint) (count int64) {
	for i := range taints {
		if !tolerates(pod, &taints[i].Taint) {
			count++
		}
	}
	return count
}

func cordonRule(t *session.Task) (session.Rule, *trace.Verdict) {
	if tolerates(t.Pod, &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}) {
		return nil, nil
	}
	return byLabels{Rule: &simpleRule{trace.Reason{Code: trace.CodeCordoned}, func(n *session.Node) bool { return n.Cordoned }}}, nil
}

func taintRule(t *session.Task) (session.Rule, *trace.Verdict) {
	return byLabels{Rule: nodeRule(func(n *session.Node, reasons trace.Refusal) trace.Refusal {
		for i := range n.HardTaints {
			if !tolerates(t.Pod, &n.HardTaints[i].Taint) {
				reasons = append(reasons, trace.Reason{Code: trace.CodeTaint, Subject: n.HardTaints[i].Text})
			}
		}
		return reasons
	})}, nil
}

// selects treats a term that does not parse as one that matches nothing, as Kubernetes does.
func selects(affinity nodeaffinity.RequiredNodeAffinity, n *session.Node) bool {
	matches, _ := affinity.Match(n.Object)
	return matches
}

func selectorRule(t *session.Task) (session.Rule, *trace.Verdict) {
	spec := t.Pod.Spec
	if len(spec.NodeSelector) == 0 && (spec.Affinity == nil || spec.Affinity.NodeAffinity == nil) {
		return nil, nil
	}
	affinity := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
	keys := slices.Collect(maps.Keys(spec.NodeSelector))
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		keys = append(keys, keysIn(spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)...)
	}
	return byLabels{&simpleRule{trace.Reason{Code: trace.CodeNodeSelector}, func(n *session.Node) bool { return !selects(affinity, n) }}, keys}, nil
}
