package nodes

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// podAffinity enforces required terms: the pod's own, and others' against it.
type podAffinity struct {
	// wanted counts, for each topology of the attracting terms, the pods that match them all.
	wanted []*counter
	// founder is set if the pod matches them itself, and so may start its group.
	founder             bool
	unwanted, objectors []*counter
	// resolvable is set if victims are sought where anti-affinity refuses.
	resolvable bool
}

func (v *view) podAffinityRule(t *session.Task) (session.Rule, *trace.Verdict) {
	own, r := v.termsOf(t.Pod), &podAffinity{resolvable: v.classic || !v.s.Profile.AffinityIsUnresolvable}
	if own.invalid != nil {
		return nil, new(session.Reject(trace.CodeInvalidSelector, own.invalid.Error()))
	}
	matchesAll := func(pod *index.Pod, _ *session.Node) int32 {
		return int32(lists.OneIf(!slices.ContainsFunc(own.byKind[attracting], func(each *term) bool { return !v.matches(each, pod) })))
	}
	r.founder = matchesAll(t.Pod, nil) > 0
	for _, each := range own.byKind[attracting] {
		if !slices.ContainsFunc(r.wanted, func(c *counter) bool { return c.key == each.topologyKey }) {
			r.wanted = append(r.wanted, v.count(v.topology(each.topologyKey), v.candidates(each.selector), matchesAll))
		}
	}
	for _, each := range own.byKind[repelling] {
		r.unwanted = append(r.unwanted, v.withOutsiders(v.countMatches(each)))
	}
	var repels func(*index.Pod) bool
	if !v.s.Profile.AllAntiAffinity {
		repels = func(pod *index.Pod) bool { return len(v.termsOf(pod).byKind[repelling]) > 0 }
	}
	for _, bundle := range v.opinionOf(t.Pod).byKind[repelling] {
		r.objectors = append(r.objectors, v.withOutsiders(v.countHolders(bundle, repels)))
	}
	if len(r.wanted)+len(r.unwanted)+len(r.objectors) == 0 {
		return nil, nil
	}
	return r, nil
}

// withOutsiders adds to c the pods on the nodes that the scheduler may not use,
// which can share a zone with those that it may.
func (v *view) withOutsiders(c *counter) *counter {
	for _, node := range v.outside() {
		value, labelled := node.Labels[c.key]
		if domain, shared := c.domains[value]; labelled && shared {
			for _, pod := range v.s.Index.LoadOn(node.Name).Pods {
				c.counts[domain] += c.weigh(pod, nil)
			}
		}
	}
	return c
}

func (v *view) outside() []*corev1.Node {
	if !v.s.Profile.AllAntiAffinity {
		return nil
	}
	return v.s.Index.Outside
}

func (r *podAffinity) founding() bool {
	return r.founder && !slices.ContainsFunc(r.wanted, func(c *counter) bool { return c.total > 0 })
}

func (r *podAffinity) Refuse(n *session.Node, reasons trace.Refusal) trace.Refusal {
	for _, c := range r.wanted {
		if !c.has(n) || c.near(n) == 0 && !r.founding() {
			reasons = append(reasons, trace.Reason{Code: trace.CodePodAffinity, Subject: c.key})
			break
		}
	}
	occupied := func(c *counter) bool { return c.near(n) > 0 }
	if at := slices.IndexFunc(r.unwanted, occupied); at >= 0 {
		reasons = append(reasons, trace.Reason{Code: trace.CodePodAntiAffinity, Subject: r.unwanted[at].key, Resolvable: r.resolvable})
	}
	if at := slices.IndexFunc(r.objectors, occupied); at >= 0 {
		reasons = append(reasons, trace.Reason{Code: trace.CodeOthersAntiAffinity, Subject: r.objectors[at].key, Resolvable: r.resolvable})
	}
	return reasons
}

func (*podAffinity) CountsInPrePredicate() {}

func (r *podAffinity) Labels() []string {
	return lists.Map(slices.Concat(r.wanted, r.unwanted, r.objectors), func(c *counter) string { return c.key })
}

// Blame names the pods of every term, although a reason has only the first one's key.
func (r *podAffinity) Blame(n *session.Node) (blames []session.Blame) {
	for _, reason := range r.Refuse(n, nil) {
		var counters []*counter
		switch reason.Code {
		case trace.CodePodAntiAffinity:
			counters = r.unwanted
		case trace.CodeOthersAntiAffinity:
			counters = r.objectors
		default:
		}
		for _, c := range counters {
			if pods := c.podsNear(n); len(pods) > 0 {
				blames = append(blames, session.Blame{Reason: reason, Pods: pods})
			}
		}
	}
	return blames
}

func (r *podAffinity) Follow(change session.Change) (elsewhere bool) {
	founding := r.founding()
	for _, counters := range [...][]*counter{r.wanted, r.unwanted, r.objectors} {
		for _, c := range counters {
			occupied := c.near(change.Node) > 0
			c.follow(change)
			elsewhere = elsewhere || occupied != (c.near(change.Node) > 0) && c.shared(change.Node)
		}
	}
	return elsewhere || founding != r.founding()
}
