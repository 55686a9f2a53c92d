package inspect

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// describeRule adds the other party to the cause of a node rule. The rule has
// decided; this only looks up whom it saw.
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
		n.addNeighbours(c, rule, corev1.LabelHostname, "the port is held by", func(other *cluster.Pod) bool { return usesPort(other, rule.Subject) })
	case trace.CodePodAntiAffinity:
		n.addNeighbours(c, rule, rule.Subject, "it must keep away from", func(other *cluster.Pod) bool { return shuns(pod, other, rule.Subject) })
	case trace.CodeOthersAntiAffinity:
		n.addNeighbours(c, rule, rule.Subject, "it is kept out by", func(other *cluster.Pod) bool { return shuns(other, pod, rule.Subject) })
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
		for _, term := range first(affinity.Required.NodeSelectorTerms, 1) {
			return "the volume is tied to nodes with " + strings.Join(mapped(term.MatchExpressions, requirementText), " and ")
		}
	}
	if zone := volume.Labels[corev1.LabelTopologyZone]; zone != "" {
		return "the volume is in zone " + zone
	}
	return ""
}

// addNeighbours names the pods that match in the domains of the refused nodes.
func (n nodeCase) addNeighbours(c *Cause, rule *ruleTally, key, lead string, matches func(*cluster.Pod) bool) {
	var found []*cluster.Pod
	var places []string
	for _, node := range n.domainsOf(rule.examples, key) {
		for _, pod := range filter(n.neighbours(node), matches) {
			found, places = append(found, pod), append(places, cluster.NameOf(pod)+" on "+node)
		}
		if len(found) >= maxObjects {
			break
		}
	}
	if len(found) == 0 {
		c.Waiting = better(c.Waiting, MayHelp)
		return
	}
	c.Facts, c.Objects = []string{lead + " " + text.List(places, maxNames)}, n.in.podRefs(found)
	if others := filter(found, func(pod *cluster.Pod) bool { return !n.isOwn(pod) }); len(others) > 0 {
		c.Waiting, c.Objects = Helps, n.in.podRefs(others)
	} else {
		c.Facts = append(c.Facts, agree(len(found), "that is its own pod", "those are its own pods")+": each needs a "+domainName(key)+" to itself")
		if key != corev1.LabelHostname {
			c.MoreNodes = MayHelp
		}
	}
}

// domainsOf returns the nodes, then the others that share their value of a label.
func (n nodeCase) domainsOf(nodes shortlist, key string) []string {
	names := nodes.names()
	if key == corev1.LabelHostname {
		return names
	}
	for _, other := range n.Survey.Nodes {
		value, labelled := other.Node.Labels[key]
		shares := slices.ContainsFunc(nodes, func(m miss) bool { return m.Node.Labels[key] == value })
		if labelled && shares && !slices.Contains(names[:len(nodes)], other.Node.Name) {
			names = append(names, other.Node.Name)
		}
	}
	return names
}

// neighbours returns the pods on a node, with the gang's own that went first.
func (n nodeCase) neighbours(node string) []*cluster.Pod {
	pods := n.occupants(node)
	for _, placed := range n.placedBefore() {
		if placed.Node == node && !slices.Contains(pods, placed.Pod) {
			pods = append(pods, placed.Pod)
		}
	}
	return pods
}

// usesPort takes a port as "8080/TCP".
func usesPort(pod *cluster.Pod, port string) bool {
	number, _, _ := strings.Cut(port, "/")
	return slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return strconv.Itoa(int(p.HostPort)) == number })
	})
}

// shuns reports whether a required anti-affinity term of pod selects other.
func shuns(pod, other *cluster.Pod, key string) bool {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return false
	}
	return slices.ContainsFunc(pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
		inScope := term.NamespaceSelector != nil || slices.Contains(term.Namespaces, other.Namespace) ||
			len(term.Namespaces) == 0 && pod.Namespace == other.Namespace
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		return inScope && term.TopologyKey == key && err == nil && selector.Matches(labels.Set(other.Labels))
	})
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
