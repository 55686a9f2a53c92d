package inspect

import (
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
)

// blockerOf returns a cause's Blocker, or "" if the job itself is to change.
func blockerOf(c *Cause) string {
	switch c.Code {
	case ClusterOvercommitted, QueueCapability, QueueShare, QueueOverused:
		return limitBlocker(c)
	case QueueMissing, QueueNotOpen:
		return "queue " + c.Subject
	case NamespaceQuota:
		return "quota " + c.Subject
	case SchedulingGated:
		return "gate " + c.Subject
	case NodeTaint:
		return "taint " + taintKey(c.Subject)
	case HostPort:
		return "port " + c.Subject
	case NodeSelector:
		if len(c.Pod.Pods) > 0 {
			return selectorText(c.Pod.Pods[0])
		}
	case ActionDisabled:
		return "action " + c.Subject
	case NodeLoad:
		return c.Subject + " load"
	case OtherScheduler, ResourceNotOffered, PodTooLarge, Fragmentation, InsufficientResources, NodePressure,
		TopologySpread, PodsNotStarting, NotModelled:
		return c.Subject
	case QueueTreeInvalid, NodeUnschedulable, NodeGroup, PodAffinity, Volume, WaitingForRelease:
		if len(c.Objects) > 0 {
			return blockerName(c.Objects[0])
		}
	default:
	}
	return ""
}

// limitBlocker prefers a reservation that will never be used, then another
// queue's guarantee, to the limit itself.
func limitBlocker(c *Cause) string {
	for _, l := range c.Limits {
		stuck := slices.IndexFunc(l.Holders, func(h Holder) bool { return h.Stuck != "" })
		switch {
		case stuck >= 0 && l.Wanted <= l.Bound+tolerance:
			return blockerName(l.Holders[stuck].Job)
		case l.Basis == trace.BasisGuarantees && len(l.Queues) > 0:
			return "queue " + l.Queues[0].Queue
		case l.Basis == trace.BasisCluster || l.Basis == trace.BasisOvercommit:
			return string(l.Resource)
		}
	}
	if c.Subject == "" {
		return ""
	}
	return "queue " + c.Subject
}

func blockerName(o Object) string {
	switch top := o.Top(); {
	case o.Kind == "PersistentVolumeClaim":
		return "claim " + o.String()
	case o.Kind == "PersistentVolume":
		return "volume " + o.Name
	case o.Kind == "Pod" && top == o || o.Namespace == "":
		return strings.ToLower(o.Kind) + " " + o.String()
	default:
		return "job " + top.String()
	}
}
