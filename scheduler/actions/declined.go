package actions

import (
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

// crashOnDeclined follows the releases that do not survive giving up on a chosen node.
func crashOnDeclined(s *session.Session, search session.Search) {
	if search.Declined == "" || s.Profile.SoundRules {
		return
	}
	t, action := search.Task, "allocate"
	if s.ModeOf(t) == session.Backfilling {
		action = "backfill"
	}
	switch {
	case search.Declined == trace.CodeScoresTooLow && s.Profile.CrashesWithoutChoice:
		s.Crash(action, "every node scores -1 or less for %s, so it chooses none", t.Name)
	case search.Declined == trace.CodeVolumeElsewhere && s.Profile.CrashesOnUnboundClaim && action == "allocate" && hasUnboundClaim(s, t):
		s.Crash(action, "it chooses %s for %s, whose volumes cannot be bound there", search.Node.Name(), t.Name)
	}
}

func hasUnboundClaim(s *session.Session, t *session.Task) bool {
	for name := range index.ClaimNames(t.Pod.Pod) {
		if claim := s.Cluster.Claims().Get(t.Pod.Namespace, name); claim != nil && claim.Spec.VolumeName == "" {
			return true
		}
	}
	return false
}
