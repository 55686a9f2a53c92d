package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
)

// ownFault is the blocker of a cause for which the job itself is to change.
func ownFault(*Cause) string { return "" }

func subjectAs(format string) func(*Cause) string {
	return func(c *Cause) string { return fmt.Sprintf(format, c.Subject) }
}

func taintBlocker(c *Cause) string { return "taint " + taintKey(c.Subject) }

func selectorBlocker(c *Cause) string { return selectorText(c.Pod.Pods[0]) }

func firstObject(c *Cause) string {
	if len(c.Objects) == 0 {
		return ""
	}
	return blockerName(c.Objects[0])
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
