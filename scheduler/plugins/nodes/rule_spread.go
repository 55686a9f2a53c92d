package nodes

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// spreadRule enforces a pod's DoNotSchedule constraints.
type spreadRule []*skew

// skew follows how far each domain is ahead of the emptiest.
type skew struct {
	*counter
	// slack is the lead that a domain may have before the pod is added.
	slack int32
	// domainsWith counts the eligible domains by their number of pods.
	domainsWith map[int32]int32
	least       int32
	// tooFew is set if fewer domains than minDomains are eligible, which
	// makes the emptiest count as empty.
	tooFew bool
}

func (v *view) spreadRule(t *session.Task) (session.Rule, *trace.Verdict) {
	constraints, err := constraintsOf(t.Pod, corev1.DoNotSchedule)
	if err != nil {
		return nil, new(session.Reject(trace.CodeInvalidSelector, err.Error()))
	}
	if len(constraints) == 0 {
		return nil, nil
	}
	var rule spreadRule
	for _, c := range constraints {
		eligible := v.eligible(t.Pod, c, v.hasKeys(constraints))
		k := &skew{
			counter: v.countPeers(v.topology(c.TopologyKey), t.Pod.Namespace, c.selector, eligible),
			slack:   c.MaxSkew - int32(lists.OneIf(c.selector.Matches(labels.Set(t.Pod.Labels)))),
		}
		domains := k.survey(eligible)
		k.tooFew = domains == 0 || c.MinDomains != nil && domains < *c.MinDomains
		k.findLeast()
		rule = append(rule, k)
	}
	return rule, nil
}

func (k *skew) survey(eligible []bool) (domains int32) {
	seen := make([]bool, len(k.counts))
	k.domainsWith = map[int32]int32{}
	for node, domain := range k.domainOf {
		if eligible[node] && !seen[domain] {
			seen[domain] = true
			k.domainsWith[k.counts[domain]]++
			domains++
		}
	}
	return domains
}

// findLeast relies on least being no more than the answer.
func (k *skew) findLeast() {
	for !k.tooFew && k.domainsWith[k.least] == 0 {
		k.least++
	}
}

func (k *skew) tooFarAhead(n *session.Node) bool { return k.near(n)-k.least > k.slack }

func (r spreadRule) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	for _, k := range r {
		if !k.has(n) {
			reasons = append(reasons, trace.Reason{Code: trace.CodeTopologyLabelMissing, Subject: k.key})
		} else if k.tooFarAhead(n) {
			reasons = append(reasons, trace.Reason{Code: trace.CodeTopologySpread, Subject: k.key, Resolvable: true})
		}
	}
	return reasons
}

func (spreadRule) CountsInPrePredicate() {}

func (r spreadRule) Labels() []string { return lists.Map(r, func(k *skew) string { return k.key }) }

func (r spreadRule) Follow(change session.Change) (elsewhere bool) {
	n := change.Node
	for _, k := range r {
		had, least, ahead := k.near(n), k.least, k.tooFarAhead(n)
		if k.follow(change) == 0 {
			continue
		}
		k.domainsWith[had]--
		k.domainsWith[k.near(n)]++
		k.least = min(k.least, k.near(n))
		k.findLeast()
		elsewhere = elsewhere || k.least != least || k.shared(n) && ahead != k.tooFarAhead(n)
	}
	return elsewhere
}
