package inspect

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// describeRule adds the other party to the cause of a node rule.
func (n nodeCase) describeRule(c *Cause, rule *ruleTally) {
	pod := n.pod.Pods[0]
	switch rule.Code {
	case trace.CodeTaint:
		n.describeTaint(c, rule)
	case trace.CodeNodePressure:
		c.Waiting = better(c.Waiting, MayHelp)
		c.Facts = []string{"the kubelet sets that condition, and clears it once the node has recovered"}
	case trace.CodeNodeLoad:
		c.Waiting = better(c.Waiting, MayHelp)
		c.Facts = []string{n.loadFact(rule)}
	case trace.CodeNodeGroup:
		c.Facts, c.Objects = []string{n.nodeGroupFact(rule)}, []Object{queueRef(n.answer.Queue)}
	case trace.CodeHostPort:
		n.addBlockers(c, rule, corev1.LabelHostname, "the port is held by")
	case trace.CodePodAntiAffinity:
		n.addBlockers(c, rule, rule.Subject, "it must keep away from")
	case trace.CodeOthersAntiAffinity:
		n.addBlockers(c, rule, rule.Subject, "it is kept out by")
	case trace.CodePodAffinity:
		c.Outlook = Outlook{better(c.Waiting, MayHelp), MayHelp}
		c.Facts = []string{affinityFact(pod, rule.Subject)}
	case trace.CodeTopologySpread:
		c.MoreNodes = MayHelp
		c.Facts = []string{spreadFact(pod, rule.Subject)}
	case trace.CodeVolumeZone, trace.CodeVolumeAffinity:
		c.MoreNodes = MayHelp
		c.Facts = []string{n.volumeFact(rule.Subject)}
		c.Objects = []Object{ObjectFor(cluster.Key{Kind: cluster.KindVolume, Name: rule.Subject})}
		for claim := range n.in.cluster.Claims().In(pod.Namespace).All() {
			if claim.Spec.VolumeName == rule.Subject {
				c.Objects = append(c.Objects, ObjectFor(cluster.KeyOf(claim)))
			}
		}
	case trace.CodeNoVolumeToBind:
		_, name := cluster.SplitName(rule.Subject)
		c.MoreNodes = MayHelp
		c.Objects = []Object{ObjectFor(cluster.Key{Kind: cluster.KindClaim, Namespace: pod.Namespace, Name: name})}
	case trace.CodeVolumeCount, trace.CodeDiskConflict, trace.CodeRemembered:
		c.Waiting = Helps
	default:
	}
}

func (n nodeCase) describeTaint(c *Cause, rule *ruleTally) {
	switch key := taintKey(rule.Subject); {
	case key == corev1.TaintNodeNotReady || key == corev1.TaintNodeUnreachable:
		c.Waiting = better(c.Waiting, MayHelp)
		c.Facts = []string{"that taint marks a node that is NotReady; it still counts as capacity, but repair it rather than tolerate it"}
	case strings.HasPrefix(key, conditionTaintPrefix):
		c.Waiting = better(c.Waiting, MayHelp)
		c.Facts = []string{"Kubernetes sets that taint from the node's condition, and removes it when that passes"}
	case n.open.nodes == 0 && rule.large == n.large.nodes:
		c.MoreNodes = MayHelp
		c.Facts = []string{"every node that it selects and could fit on has that taint"}
	}
}

func (n nodeCase) loadFact(rule *ruleTally) string {
	node := rule.examples[0].Node
	metrics := n.in.cluster.NodeMetrics().Get("", node.Name)
	if metrics == nil {
		return ""
	}
	resource := corev1.ResourceName(rule.Subject)
	return fmt.Sprintf("%s really uses %s of its %s, whatever its pods request", node.Name,
		text.Amount(resource, cluster.ResourcesOf(metrics.Usage).Of(resource)), quantity(resource, cluster.ResourcesOf(node.Status.Allocatable).Of(resource)))
}

func (n nodeCase) nodeGroupFact(rule *ruleTally) string {
	has := "in the group " + rule.Subject
	if rule.Subject == "" {
		has = "in no group (the label volcano.sh/nodegroup-name)"
	}
	has = rule.examples[0].Node.Name + " is " + has
	queue := n.queue()
	if queue == nil || queue.Spec.Affinity == nil || queue.Spec.Affinity.NodeGroupAffinity == nil {
		return fmt.Sprintf("%s, and queue %s names no group in spec.affinity", has, n.answer.Queue)
	}
	affinity := queue.Spec.Affinity.NodeGroupAffinity
	groups := slices.Concat(affinity.RequiredDuringSchedulingIgnoredDuringExecution, affinity.PreferredDuringSchedulingIgnoredDuringExecution)
	return fmt.Sprintf("%s, and queue %s may use %s", has, n.answer.Queue, nameList(groups))
}

func (n nodeCase) volumeFact(name string) string {
	volume := n.in.cluster.Volumes().Get("", name)
	if volume == nil {
		return ""
	}
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		for _, term := range lists.First(affinity.Required.NodeSelectorTerms, 1) {
			return "the volume is tied to nodes with " + strings.Join(lists.Map(term.MatchExpressions, requirementText), " and ")
		}
	}
	if zone := volume.Labels[corev1.LabelTopologyZone]; zone != "" {
		return "the volume is in zone " + zone
	}
	return ""
}

// addBlockers names the pods that the rule blames, on the nodes that come nearest.
func (n nodeCase) addBlockers(c *Cause, rule *ruleTally, key, lead string) {
	blockers := n.blockersOf(rule)
	found := lists.Map(blockers, func(p scheduler.Placement) *cluster.Pod { return p.Pod })
	places := lists.Map(blockers, func(p scheduler.Placement) string { return cluster.NameOf(p.Pod) + " on " + p.Node })
	if len(found) == 0 {
		c.Waiting = better(c.Waiting, MayHelp)
		return
	}
	c.Facts, c.Objects = []string{lead + " " + text.List(places, maxNames)}, n.in.podRefs(found)
	if others := lists.Filter(found, func(pod *cluster.Pod) bool { return !n.isOwn(pod) }); len(others) > 0 {
		c.Waiting, c.Objects = Helps, n.in.podRefs(others)
	} else {
		c.Facts = append(c.Facts, agree(len(found), "that is its own pod", "those are its own pods")+": each needs a "+domainName(key)+" to itself")
		if key != corev1.LabelHostname {
			c.MoreNodes = MayHelp
		}
	}
}

func (n nodeCase) blockersOf(rule *ruleTally) (found []scheduler.Placement) {
	seen := map[*cluster.Pod]bool{}
	for _, node := range rule.examples.names() {
		for _, blockers := range n.Survey.Blockers[node] {
			// A tally without a subject stands for many.
			if blockers.Code != rule.Code || rule.Subject != "" && blockers.Subject != rule.Subject {
				continue
			}
			for _, blocker := range blockers.Pods {
				if !seen[blocker.Pod] {
					seen[blocker.Pod], found = true, append(found, blocker)
				}
			}
		}
		if len(found) >= maxObjects {
			break
		}
	}
	return found
}

func affinityFact(pod *cluster.Pod, key string) string {
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAffinity != nil {
		for _, term := range affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
			if term.TopologyKey == key {
				return fmt.Sprintf("it must share a %s with a pod labelled %s", domainName(key), metav1.FormatLabelSelector(term.LabelSelector))
			}
		}
	}
	return ""
}

func spreadFact(pod *cluster.Pod, key string) string {
	for _, c := range pod.Spec.TopologySpreadConstraints {
		if c.TopologyKey == key && c.WhenUnsatisfiable == corev1.DoNotSchedule {
			return fmt.Sprintf("maxSkew is %d: a %s may have only that many more pods labelled %s than the one with fewest, even if that one is full",
				c.MaxSkew, domainName(key), metav1.FormatLabelSelector(c.LabelSelector))
		}
	}
	return ""
}
