package inspect

import (
	"fmt"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// addUnfit words the refusal of a pod before any node is tested.
func (n nodeCase) addUnfit(verdict trace.Verdict) {
	c := n.base
	c.Code, c.rank, c.Outlook = Volume, rankPermanent, hopeless
	c.Plugin, c.Rule, c.Subject = verdict.Plugin, verdict.Code, verdict.Subject
	_, name := cluster.SplitName(verdict.Subject)
	claim := cluster.Key{Kind: cluster.KindClaim, Namespace: n.w.Owner.Namespace, Name: name}
	uses := fmt.Sprintf("pod %s uses the volume claim %s, which ", n.pod.Name, name)
	c.Objects = []Object{ObjectFor(claim)}
	switch verdict.Code {
	case trace.CodeClaimMissing:
		c.Headline = uses + "does not exist"
		c.Facts = []string{"no node is tried until it does" + n.nearClaims(claim)}
		if n.in.isUnread(cluster.KindClaim) {
			n.doubt("its pods use volume claims, and none were read")
			return
		}
	case trace.CodeClaimUnbound:
		c.Headline, c.Waiting = uses+"is not bound", MayHelp
		n.describeUnbound(&c, claim)
	case trace.CodeClaimUnusable:
		c.Headline = uses + "is lost, being deleted, or another pod's"
	case trace.CodeVolumeMissing:
		c.Headline = fmt.Sprintf("a claim of pod %s is bound to the volume %s, which does not exist", n.pod.Name, name)
		c.Objects = []Object{ObjectFor(cluster.Key{Kind: cluster.KindVolume, Name: name})}
		if n.in.isUnread(cluster.KindVolume) {
			n.doubt("its pods use persistent volumes, and none were read")
			return
		}
	case trace.CodeInvalidSelector:
		c.Code, c.Objects = PodAffinity, nil
		c.Headline = fmt.Sprintf("pod %s has a selector that cannot be parsed: %s", n.pod.Name, verdict.Subject)
	default:
		c.Code, c.Objects, c.Outlook = NotModelled, nil, Outlook{}
		c.Headline = fmt.Sprintf("%s refuses pod %s before testing any node%s", verdict.Plugin, n.pod.Name, inBrackets(verdict.Subject))
	}
	n.add(c)
}

func (n nodeCase) nearClaims(missing cluster.Key) string {
	var names []string
	for claim := range n.in.cluster.Claims().In(missing.Namespace).All() {
		names = append(names, claim.Name)
	}
	return text.DidYouMean(missing.Name, names)
}

func (n nodeCase) describeUnbound(c *Cause, key cluster.Key) {
	claim := n.in.cluster.Claims().Get(key.Namespace, key.Name)
	if claim == nil || claim.Spec.StorageClassName == nil || *claim.Spec.StorageClassName == "" {
		c.Facts = []string{"it has no storage class, so it waits for a matching PersistentVolume"}
		return
	}
	class := cluster.Key{Kind: cluster.KindStorageClass, Name: *claim.Spec.StorageClassName}
	c.Objects = append(c.Objects, ObjectFor(class))
	c.Facts = []string{fmt.Sprintf("its storage class %s must provide a volume before the pod is tried", class.Name)}
	if n.in.cluster.Get(class) == nil && !n.in.isUnread(class.Kind) {
		c.Facts, c.Waiting = []string{fmt.Sprintf("its storage class %s does not exist", class.Name)}, NoHelp
	}
	for _, event := range lists.First(n.in.eventsAbout(key), 1) {
		c.Facts = append(c.Facts, fmt.Sprintf("the claim reports %s: %s", event.Reason, quote(event.Message)))
	}
}

// describeMissingDriver words the lack of the resource that Volcano derives from a volume.
func describeMissingDriver(c *Cause, driver string) {
	c.Outlook = hopeless
	c.Headline = fmt.Sprintf("Volcano takes its volume's provisioner, %s, for a CSI driver, and no node has that driver", driver)
	c.Facts = []string{
		"it counts the volume as a request for " + c.Subject + ", which only a node's CSINode can offer",
		"if that is a CSI driver, check its pods on the nodes; if not, start the scheduler with --ignored-provisioners=" + driver,
	}
}
