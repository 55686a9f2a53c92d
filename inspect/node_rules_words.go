package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/survey"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
	"github.com/vcdebug/vcdebug/trace/narrate"
)

// A refusal is the cause of a rule about nodes, while it is put into words.
type refusal struct {
	*diagnosis
	*Cause
	*wording
}

// sayRule words a cause by the row of its rule, then says what else stands in the way.
func sayRule(d *diagnosis, c *Cause, w *wording) {
	if words := rules[c.Rule].words; words != nil {
		words(refusal{d, c, w})
	} else {
		sayUnknownRule(d, c, w)
	}
	if c.refused == 0 || c.Rule == trace.CodeNodeSelector {
		return
	}
	nearest := c.refusing.Nearest[0]
	others := lists.Filter(survey.Reasons(&nearest.SurveyedNode), func(r trace.Reason) bool {
		return rules[r.Code].cause != c.Code || r.Code == trace.CodeTaint && c.Subject != "" && r.Subject != c.Subject
	})
	if words := lists.First(slices.Compact(lists.Map(others, narrate.Reason)), maxNames); len(words) > 0 {
		w.say("lifting that alone is not enough; %s is also refused for: %s", nearest.Node.Name, strings.Join(words, "; "))
	} else if c.minor && survey.IsRepair(c.refusing.Reason()) {
		w.say("%s return alone would not run the job", text.Agree(c.refused, "its", "their"))
	}
	if !c.leading {
		return
	}
	sayGangProgress(d, c, w)
	if lacking := c.Nodes.Open.Lacking(); len(lacking) > 0 {
		usable := lacking[0]
		all, _ := lists.Find(c.Nodes.All.Rooms, func(r survey.Room) bool { return r.Resource == usable.Resource })
		w.say("only %s of the cluster's %s is on nodes that it may use, and those are too full",
			text.Amount(usable.Resource, usable.Allocatable), text.Quantity(all.Resource, all.Allocatable))
	}
}

// but writes the headline "nodes a and b have room for pod p, but ...".
func (r refusal) but(format string, args ...any) {
	have := r.agree("has room for", "have room for")
	if r.refusing.Roomy == 0 && r.Rule != trace.CodeNodeSelector {
		have = r.agree("is large enough for", "are large enough for")
	}
	r.sayNamed("%s %s pod %s, but %s", r.nodes(), have, r.Pod.Name, fmt.Sprintf(format, args...))
}

func (r refusal) nodes() string {
	return someOf(lists.First(r.refusing.Examples, r.refused), r.refused)
}

func (r refusal) agree(one, many string) string { return text.Agree(r.refused, one, many) }

// subject is empty where there were too many to count each on its own.
func (r refusal) subject() string { return cmp.Or(r.Subject, "(various)") }

// butOfSubject is the words of a rule that has only a headline.
func butOfSubject(format string) func(refusal) {
	return func(r refusal) { r.but(format, r.subject()) }
}

func sayCordoned(r refusal) { r.but("%s cordoned", r.agree("it is", "they are")) }

func sayRemembered(r refusal) {
	r.but("%s refused an earlier pod of the role, and Volcano does not ask again (predicateErrorCacheEnable)", r.agree("it", "they"))
}

func sayLabelMissing(r refusal) {
	r.but("%s the label %s, by which the pods are spread", r.agree("it lacks", "they lack"), r.subject())
}

func sayPressure(r refusal) {
	r.but("%s under %s", r.agree("it is", "they are"), r.subject())
	r.say("the kubelet sets that condition, and clears it once the node has recovered")
}

func sayTaint(r refusal) {
	key := cluster.ParseTaint(r.Subject).Key
	if key == corev1.TaintNodeNotReady || key == corev1.TaintNodeUnreachable {
		r.but("%s NotReady (the taint %s)", r.agree("it is", "they are"), r.Subject)
		r.say("such a node still counts as capacity; repair it rather than tolerate the taint")
		return
	}
	r.but("the pod does not tolerate the taint %s", r.subject())
	switch {
	case strings.HasPrefix(key, cluster.ConditionTaintPrefix):
		r.say("Kubernetes sets that taint from the node's condition, and removes it when that passes")
	case refusesAll(r.Cause):
		r.say("every node that it selects and could fit on has that taint")
	}
}

func sayLoad(r refusal) {
	node, resource := r.refusing.Nearest[0].Node, corev1.ResourceName(r.Subject)
	threshold, _ := r.in.scheduler.LoadThreshold(resource)
	r.but("%s measured %s load is above the threshold of %s%%", r.agree("its", "their"), r.subject(), text.Number(threshold))
	if metrics := r.in.cluster.NodeMetrics().Get("", node.Name); metrics != nil {
		used, has := cluster.ResourcesOf(metrics.Usage).Of(resource), cluster.ResourcesOf(node.Status.Allocatable).Of(resource)
		r.sayNamed("%s really uses %s of its %s, whatever its pods request",
			node.Name, text.Amount(resource, used), text.Quantity(resource, has))
	}
}

// NodeGroupLabel names the group that a node is in.
const NodeGroupLabel = "volcano.sh/nodegroup-name"

func sayNodeGroup(r refusal) {
	first, _ := lists.Find(r.answer.Causes, func(c Cause) bool { return c.Code == NodeGroup })
	if first.Subject == r.Subject && r.in.scheduler.LeavesNoNode(r.answer.Queue) {
		r.say("queue %q names no node group, and %s is strict, so it may use no node", r.answer.Queue, r.Plugin)
		r.sayNamed("strict is the default; without it, a queue with no spec.affinity may use the nodes that are in no group")
		return
	}
	r.but("%s not in a node group that the queue may use", r.agree("it is", "they are"))
	group, allowed := "the group "+r.Subject, "names no group in spec.affinity that it may use"
	if r.Subject == "" {
		group = "no group (the label " + NodeGroupLabel + ")"
	}
	groups := r.in.scheduler.NodeGroups(r.answer.Queue)
	if len(groups) > 0 {
		allowed = "may use " + nameList(groups)
	}
	r.sayNamed("%s is in %s, and queue %s %s", r.refusing.Examples[0], group, r.answer.Queue, allowed)
	present := r.shared.labelValues.get(NodeGroupLabel, r.in.valuesOfLabel)
	if empty, found := lists.Find(groups, func(name string) bool { return !slices.Contains(present, name) }); found {
		r.say("no node is labelled %s=%s%s", NodeGroupLabel, empty, text.DidYouMean(empty, present))
	}
}

func sayHostPort(r refusal) {
	r.but("host port %s is taken there", r.subject())
	r.sayBlockers("the port is held by")
}

func sayAntiAffinity(r refusal) {
	r.but("the pod's anti-affinity keeps it from a pod %s", r.sameDomain())
	r.sayBlockers("it must keep away from")
}

func sayOthersAntiAffinity(r refusal) {
	r.but("the anti-affinity of a pod %s keeps it out", r.sameDomain())
	r.sayBlockers("it is kept out by")
}

func (r refusal) sayBlockers(lead string) {
	if len(r.blockers) == 0 {
		return
	}
	places := lists.Map(r.blockers, func(p scheduler.Placement) string { return cluster.NameOf(p.Pod) + " on " + p.Node })
	r.say("%s %s", lead, text.List(places, maxNames))
	if !slices.ContainsFunc(r.blockers, func(p scheduler.Placement) bool { return !r.isOwn(p.Pod) }) {
		r.say("%s: each needs a %s to itself",
			text.Agree(len(places), "that is its own pod", "those are its own pods"), domainName(topologyKey(r.Cause)))
	}
}

func sayAffinity(r refusal) {
	r.but("the pod's affinity finds no matching pod %s", r.sameDomain())
	if affinity := r.Pod.Pods[0].Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		terms := affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		if term, found := lists.Find(terms, func(t corev1.PodAffinityTerm) bool { return t.TopologyKey == r.Subject }); found {
			r.say("it must share a %s with a pod labelled %s", domainName(r.Subject), metav1.FormatLabelSelector(term.LabelSelector))
			if own, err := metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil && own.Matches(labels.Set(r.Pod.Pods[0].Labels)) {
				r.say("its own pods have that label, so a first pod may go anywhere, and the rest must follow it")
			}
		}
	}
}

func saySpread(r refusal) {
	r.but("the pods would be spread too unevenly over %s", r.subject())
	if spread, found := spreadOf(r.Cause); found {
		r.sayNamed("maxSkew is %d: a %s may have only that many more pods labelled %s than the one with fewest, even if that one is full",
			spread.MaxSkew, domainName(r.Subject), metav1.FormatLabelSelector(spread.LabelSelector))
	}
}

// sameDomain names the rule's topology key.
func (r refusal) sameDomain() string {
	switch r.Subject {
	case corev1.LabelHostname:
		return "on the same node" + text.InBrackets(r.Subject)
	case corev1.LabelTopologyZone, corev1.LabelTopologyRegion:
		return "in the same " + domainName(r.Subject) + text.InBrackets(r.Subject)
	}
	return "in the same " + domainName(r.subject())
}

// domainName names the thing that a topology key divides the cluster into.
func domainName(key string) string {
	names := map[string]string{corev1.LabelHostname: "node", corev1.LabelTopologyZone: "zone", corev1.LabelTopologyRegion: "region"}
	return cmp.Or(names[key], key+" domain")
}

// tiedVolume is the words of a rule that keeps a volume to some nodes.
func tiedVolume(format string) func(refusal) {
	return func(r refusal) {
		r.but(format, r.subject())
		volume := r.in.cluster.Volumes().Get("", r.Subject)
		if volume == nil {
			return
		}
		if a := volume.Spec.NodeAffinity; a != nil && a.Required != nil && len(a.Required.NodeSelectorTerms) > 0 {
			r.say("the volume is tied to nodes with %s", termText(a.Required.NodeSelectorTerms[0]))
		} else if zone := volume.Labels[corev1.LabelTopologyZone]; zone != "" {
			r.say("the volume is in zone %s", zone)
		}
	}
}

func (r refusal) sayClaim(which string) {
	r.say("pod %s uses the volume claim %s, which %s", r.Pod.Name, claimKey(r.Cause).Name, which)
}

func sayClaimUnusable(r refusal) { r.sayClaim("is lost, being deleted, or another pod's") }

func sayClaimMissing(r refusal) {
	claim := claimKey(r.Cause)
	r.sayClaim("does not exist")
	r.say("no node is tried until it does%s", text.DidYouMean(claim.Name, namesIn(r.in.cluster.Claims().In(claim.Namespace).All())))
}

func sayClaimUnbound(r refusal) {
	r.sayClaim("is not bound")
	switch class, missing := r.storageClassOf(r.Cause); {
	case class.Name == "":
		r.say("it has no storage class, so it waits for a matching PersistentVolume")
		return
	case missing:
		r.say("its storage class %s does not exist", class.Name)
	default:
		r.say("its storage class %s must provide a volume before the pod is tried", class.Name)
	}
	if events := r.in.EventsAbout(claimKey(r.Cause)); len(events) > 0 {
		r.say("the claim reports %s: %s", events[0].Reason, r.quoting(quote(events[0].Message)))
	}
}

func sayVolumeMissing(r refusal) {
	r.say("a claim of pod %s is bound to the volume %s, which does not exist", r.Pod.Name, r.Objects[0].Name)
}

func sayInvalidSelector(r refusal) {
	r.say("pod %s has a selector that cannot be parsed: %s", r.Pod.Name, r.Subject)
}

// maxLabelValues bounds the values that are listed for a label.
const maxLabelValues = 5

func saySelector(r refusal) {
	pod := r.Pod.Pods[0]
	if r.Nodes.Selected > 0 {
		r.but("the pod's selector rules %s out", r.agree("that node", "them"))
		r.say("it selects %s", selectorText(pod))
		return
	}
	r.say("pod %s selects %s, and no node matches", r.Pod.Name, selectorText(pod))
	keys := slices.Sorted(maps.Keys(pod.Spec.NodeSelector))
	if terms := requiredTerms(pod); len(terms) > 0 {
		keys = append(keys, lists.Map(terms[0].MatchExpressions, func(e corev1.NodeSelectorRequirement) string { return e.Key })...)
	}
	for _, key := range lists.First(slices.Compact(keys), maxNames) {
		if values := r.shared.labelValues.get(key, r.in.valuesOfLabel); len(values) > 0 {
			r.say("the values of %s on the nodes are %s", key, text.List(values, maxLabelValues))
		} else {
			r.say("no node has the label %s", key)
		}
	}
	if r.refused > 0 {
		r.say("without the selector, %s would take it", r.nodes())
	}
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
	if terms := lists.Map(requiredTerms(pod), termText); len(terms) > 0 {
		parts = append(parts, strings.Join(terms, ", or "))
	}
	return text.Clip(strings.Join(parts, " and "), maxMessage/2)
}

func termText(term corev1.NodeSelectorTerm) string {
	return strings.Join(lists.Map(slices.Concat(term.MatchExpressions, term.MatchFields), func(r corev1.NodeSelectorRequirement) string {
		return r.Key + " " + string(r.Operator) + text.InBrackets(strings.Join(r.Values, ", "))
	}), " and ")
}
