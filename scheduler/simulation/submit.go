package simulation

import "github.com/vcdebug/vcdebug/cluster"

// WouldDeny returns why the API server would refuse each of pods that it would, were
// they created in turn. It judges them with what admission adds.
func (s *Simulation) WouldDeny(pods ...*cluster.Pod) map[cluster.Key]Denial {
	c, denials := s.memory.pass(s.Scheduler().Input()), map[cluster.Key]Denial{}
	for _, pod := range pods {
		key := cluster.KeyOf(pod)
		pod = c.withAdditions(pod)
		c.remove(key) // It is not charged to its quotas twice, nor is a pod that it replaces.
		if why, admitted := c.admit(pod); admitted {
			c.create(pod)
		} else {
			why.Pods, why.Refused = 1, []*cluster.Pod{pod}
			denials[key] = why
		}
	}
	return denials
}
