package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// A nodeRule is a rule's code and its words. A "%s" is the rule's subject.
type nodeRule struct {
	code Code
	// clause ends "nodes a and b have room, but ...".
	clause string
}

var nodeRules = map[trace.Code]nodeRule{
	trace.CodeNodeSelector: {NodeSelector, "the pod's selector rules {them} out"},

	trace.CodeCordoned:     {NodeUnschedulable, "{they are} cordoned"},
	trace.CodeTaint:        {NodeTaint, "the pod does not tolerate the taint %s"},
	trace.CodeNodePressure: {NodePressure, "{they are} under %s"},
	trace.CodeNodeLoad:     {NodeLoad, "{their} measured %s load is above the threshold"},
	trace.CodeNodeGroup:    {NodeGroup, "{they are} not in a node group that the queue may use"},
	trace.CodeRemembered:   {PlacementOrder, "{they} refused an earlier pod of the role, and Volcano does not ask again (predicateErrorCacheEnable)"},
	trace.CodeHostPort:     {HostPort, "host port %s is taken there"},

	trace.CodePodAffinity:          {PodAffinity, "the pod's affinity finds no matching pod in the same %s"},
	trace.CodePodAntiAffinity:      {PodAffinity, "the pod's anti-affinity keeps it from a pod in the same %s"},
	trace.CodeOthersAntiAffinity:   {PodAffinity, "the anti-affinity of a pod in the same %s keeps it out"},
	trace.CodeTopologySpread:       {TopologySpread, "the pods would be spread too unevenly over %s"},
	trace.CodeTopologyLabelMissing: {TopologySpread, "{they lack} the label %s, by which the pods are spread"},

	trace.CodeVolumeCount:    {Volume, "no more volumes of %s can be attached there"},
	trace.CodeVolumeZone:     {Volume, "volume %s is in another zone"},
	trace.CodeVolumeAffinity: {Volume, "volume %s cannot be used there"},
	trace.CodeNoVolumeToBind: {Volume, "no volume there can satisfy the claim %s"},
	trace.CodeDiskConflict:   {Volume, "another pod there uses the disk %s"},
}

func ruleOf(reason trace.Reason) nodeRule {
	if rule, known := nodeRules[reason.Code]; known {
		return rule
	}
	return nodeRule{NotModelled, "the scheduler says: " + narrate.Reason(reason)}
}

// ruleLabel names a rule in a few words, for a count of nodes.
func ruleLabel(reason trace.Reason) string {
	switch reason.Code {
	case trace.CodeNodeSelector:
		return "not selected"
	case trace.CodePodAffinity:
		return "its pod affinity"
	case trace.CodePodAntiAffinity:
		return "its anti-affinity"
	case trace.CodeOthersAntiAffinity:
		return "another pod's anti-affinity"
	case trace.CodeTopologySpread:
		return "its spread over " + reason.Subject
	case trace.CodeInsufficient:
		if reason.Subject == string(corev1.ResourcePods) {
			return "too many pods"
		}
	default:
	}
	return narrate.Reason(reason)
}

func withSubject(words string, reason trace.Reason) string {
	subject := cmp.Or(reason.Subject, "(various)")
	if strings.Contains(words, "same %s") {
		subject = domainName(subject)
	}
	return strings.Replace(strings.Replace(words, "%s", subject, 1), "in the same node", "on the same node", 1)
}

// domainName names the thing that a topology key divides the cluster into.
func domainName(key string) string {
	switch key {
	case corev1.LabelHostname:
		return "node"
	case corev1.LabelTopologyZone:
		return "zone"
	case corev1.LabelTopologyRegion:
		return "region"
	}
	return key + " domain"
}

var (
	oneNode   = strings.NewReplacer("{they}", "it", "{them}", "that node", "{they are}", "it is", "{their}", "its", "{they lack}", "it lacks")
	manyNodes = strings.NewReplacer("{they}", "they", "{them}", "them", "{they are}", "they are", "{their}", "their", "{they lack}", "they lack")
)

func ruleClause(reason trace.Reason, nodes int) string {
	clause := ruleOf(reason).clause
	if nodes == 1 {
		return withSubject(oneNode.Replace(clause), reason)
	}
	return withSubject(manyNodes.Replace(clause), reason)
}

// maxRules bounds the rules that become causes for one pod.
const maxRules = 4

const conditionTaintPrefix = "node.kubernetes.io/"

// checkRules finds the rules that refuse nodes which have room or, if rules
// refuse every node that is large enough, those.
func (n nodeCase) checkRules() {
	weight := func(r *ruleTally) int { return r.roomy }
	if n.open.nodes == 0 && !slices.ContainsFunc(n.rules, func(r *ruleTally) bool { return r.roomy > 0 }) {
		weight = func(r *ruleTally) int { return r.large }
	}
	rules := lists.Filter(n.rules, func(r *ruleTally) bool { return weight(r) > 0 && !isShortage(r.Reason) })
	slices.SortStableFunc(rules, func(a, b *ruleTally) int {
		return cmp.Or(lists.OneIf(n.isFence(a))-lists.OneIf(n.isFence(b)), b.alone-a.alone, weight(b)-weight(a))
	})
	for i, rule := range lists.First(rules, maxRules) {
		c := n.ruleCause(rule, cmp.Or(rule.alone, weight(rule)))
		switch {
		case n.reachable.nodes == 0 && isLasting(rule.Reason):
			c.rank = rankPermanent
		case rule.Code == trace.CodeRemembered:
			c.rank = rankOrder
		case n.open.nodes > 0 && n.roomComesFree(&n.open) != NoHelp && (n.isFence(rule) || rule.alone == 0):
			c.rank = rankMinor
		}
		if i == 0 && c.rank != rankMinor {
			c.Facts = append(c.Facts, n.gangFact(), n.usableFact())
		}
		n.add(c)
	}
}

// isFence reports whether a taint marks nodes that were never meant for the
// pod: the control plane's, or those with a device that it does not ask for.
func (n nodeCase) isFence(rule *ruleTally) bool {
	if rule.Code != trace.CodeTaint {
		return false
	}
	key := corev1.ResourceName(taintKey(rule.Subject))
	return strings.HasPrefix(string(key), "node-role.kubernetes.io/") || key == "CriticalAddonsOnly" ||
		n.in.outline().total.Of(key) > 0 && n.pod.Request.Of(key) == 0
}

func taintKey(taint string) string {
	if end := strings.IndexAny(taint, "=:"); end >= 0 {
		return taint[:end]
	}
	return taint
}

func (n nodeCase) ruleCause(rule *ruleTally, nodes int) Cause {
	c := n.base
	c.Code, c.rank, c.Plugin, c.Rule, c.Subject = ruleOf(rule.Reason).code, rankRule, rule.Plugin, rule.Code, rule.Subject
	c.Outlook = Outlook{NoHelp, Helps}
	if n.open.nodes > 0 {
		c.Waiting = n.roomComesFree(&n.open)
	}
	names := lists.First(rule.examples.names(), nodes)
	have := agree(nodes, "has room for", "have room for")
	if rule.roomy == 0 && rule.Code != trace.CodeNodeSelector {
		have = agree(nodes, "is large enough for", "are large enough for")
	}
	c.Headline = fmt.Sprintf("%s %s pod %s, but %s", someOf(names, nodes), have, n.pod.Name, ruleClause(rule.Reason, nodes))
	n.describeRule(&c, rule)
	if others := n.alsoRefusing(rule); len(others) > 0 {
		c.Facts = append(c.Facts, fmt.Sprintf("lifting that alone is not enough; %s is also refused for: %s", names[0], strings.Join(others, "; ")))
	}
	c.Objects = append(c.Objects, lists.Map(names, nodeRef)...)
	return c
}

// alsoRefusing returns what else keeps the pod from the rule's nearest node.
func (n nodeCase) alsoRefusing(rule *ruleTally) []string {
	nearest := rule.examples[0].SurveyedNode
	others := lists.Filter(nearest.Reasons, func(r trace.Reason) bool { return !isEcho(nearest, r) && ruleOf(r).code != ruleOf(rule.Reason).code })
	return lists.First(slices.Compact(lists.Map(others, ruleLabel)), maxNames)
}

// usableFact says how much of what the cluster counts the pod cannot use.
func (n nodeCase) usableFact() string {
	for _, r := range lists.First(n.roomOf(&n.open), 1) {
		at := slices.Index(n.Survey.Resources, r.Resource)
		return fmt.Sprintf("only %s of the cluster's %s is on nodes that it may use, and those are too full",
			text.Amount(r.Resource, n.open.total[at]), quantity(r.Resource, n.all.total[at]))
	}
	return ""
}

// checkSelector finds a selector that matches no node, or keeps the pod from
// nodes that would take it.
func (n nodeCase) checkSelector() {
	at := slices.IndexFunc(n.rules, func(r *ruleTally) bool { return r.Code == trace.CodeNodeSelector })
	if at < 0 {
		return
	}
	rule, pod := n.rules[at], n.pod.Pods[0]
	if n.selected.nodes > 0 {
		if rule.alone > 0 {
			c := n.ruleCause(rule, rule.alone)
			c.rank, c.Facts = rankMinor, []string{"it selects " + selectorText(pod)}
			n.add(c)
		}
		return
	}
	c := n.base
	c.Code, c.rank, c.Outlook, c.Plugin, c.Rule = NodeSelector, rankPermanent, Outlook{NoHelp, MayHelp}, rule.Plugin, rule.Code
	c.Headline = fmt.Sprintf("pod %s selects %s, and no node matches", n.pod.Name, selectorText(pod))
	c.Facts = n.labelFacts(pod)
	if names := lists.First(rule.examples.names(), rule.alone); rule.alone > 0 {
		c.Facts = append(c.Facts, "without the selector, "+someOf(names, rule.alone)+" would take it")
		c.Objects = lists.Map(names, nodeRef)
	}
	n.add(c)
}

// labelFacts says what values the nodes have for the labels that a pod selects by.
func (n nodeCase) labelFacts(pod *cluster.Pod) []string {
	keys := slices.Sorted(maps.Keys(pod.Spec.NodeSelector))
	for _, term := range lists.First(requiredTerms(pod), 1) {
		keys = append(keys, lists.Map(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) string { return r.Key })...)
	}
	var facts []string
	for _, key := range lists.First(slices.Compact(keys), maxNames) {
		values := n.in.labelValues.get(key, n.in.valuesOfLabel)
		if len(values) == 0 {
			facts = append(facts, "no node has the label "+key)
		} else {
			facts = append(facts, fmt.Sprintf("the values of %s on the nodes are %s", key, text.List(values, maxExamples)))
		}
	}
	return facts
}

func (in *Inspector) valuesOfLabel(key string) []string {
	values := map[string]bool{}
	for node := range in.cluster.Nodes().All() {
		if value, labelled := node.Labels[key]; labelled {
			values[value] = true
		}
	}
	return slices.Sorted(maps.Keys(values))
}

func requiredTerms(pod *cluster.Pod) []corev1.NodeSelectorTerm {
	if a := pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// selectorText writes a pod's node selector and required node affinity.
func selectorText(pod *cluster.Pod) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		parts = append(parts, key+"="+pod.Spec.NodeSelector[key])
	}
	terms := lists.Map(requiredTerms(pod), func(term corev1.NodeSelectorTerm) string {
		return strings.Join(lists.Map(slices.Concat(term.MatchExpressions, term.MatchFields), requirementText), " and ")
	})
	if len(terms) > 0 {
		parts = append(parts, strings.Join(terms, ", or "))
	}
	return clip(strings.Join(parts, " and "), maxMessage/2)
}

func requirementText(r corev1.NodeSelectorRequirement) string {
	if len(r.Values) == 0 {
		return r.Key + " " + string(r.Operator)
	}
	return fmt.Sprintf("%s %s (%s)", r.Key, r.Operator, strings.Join(r.Values, ", "))
}
