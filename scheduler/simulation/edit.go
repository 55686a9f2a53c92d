package simulation

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

// An Edit is something that happens to a cluster between two sessions.
type Edit func(*pass) error

// Changes makes changes all at once.
func Changes(changes ...Change) Edit {
	return func(c *pass) error {
		for _, change := range changes {
			delete(c.stalled, change.Key())
		}
		if err := c.change(changes); err != nil {
			return err
		}
		for _, change := range changes {
			switch o := c.Get(change.Key()).(type) {
			case *corev1.Node:
				followCordon(c.Base.Nodes().Get("", o.Name), o)
			case *appsv1.StatefulSet:
				followTemplate(c.Base.StatefulSets().Get(o.Namespace, o.Name), o)
			}
		}
		return nil
	}
}

// Add creates objects exactly as given, in place of any of the same names.
func Add(objects ...cluster.Object) Edit {
	return func(c *pass) error {
		for _, o := range objects {
			c.create(o)
		}
		return nil
	}
}

// Remove takes away those of the objects that exist, but not what they own.
func Remove(keys ...cluster.Key) Edit {
	return func(c *pass) error {
		for _, key := range keys {
			c.remove(key)
		}
		return nil
	}
}

// At sets the time, of the edits that follow and of the next session.
func At(now time.Time) Edit {
	return func(c *pass) error {
		c.input.Now = now
		return nil
	}
}

// Seed has sessions choose among equal nodes by another seed.
func Seed(seed uint64) Edit {
	return func(c *pass) error {
		c.input.Seed = seed
		return nil
	}
}
