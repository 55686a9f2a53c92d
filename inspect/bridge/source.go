package bridge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
)

// Source is the release of Volcano that a session's steps are traced to.
type Source struct {
	// Release is such as "Volcano v1.15.1". It is empty if there is no table.
	Release string
	// Ran is set if that release's own code took the steps.
	Ran bool
	// Caveat says how far the names hold for this session, unless they simply do.
	Caveat string

	table *table
	// exact is set if lines and closures' numbers may be given.
	exact bool
	// topology is set if preempt is in its topology-aware mode.
	topology bool
}

// For returns the source of a session that was read whole.
func For(s *trace.Session) *Source {
	behavior, version := cmp.Or(s.Input.Setup.Behavior, cluster.Volcano115), s.Origin.Version
	ours := s.Origin.Kind == cluster.FromScheduler || s.Origin.Kind == cluster.FromShadow || strings.HasPrefix(version, "vcdebug")
	followed, _ := profile.ReleaseOf(behavior) // No table is that of the zero release.
	series := fmt.Sprint("1.", followed.Minor)
	src := &Source{table: tables()[cluster.Behavior("volcano-"+series)], Ran: s.Origin.Kind == cluster.FromProcess && !ours}
	if src.table == nil {
		src.Caveat = fmt.Sprintf("There is no table of the functions of %s, whose rules this session follows.", text.Safe(string(behavior)))
		return src
	}
	if config, err := scheduler.ParseConfig(s.Input.Setup); err == nil {
		src.topology = config.ActionArguments("preempt").Bool("enableTopologyAwarePreemption", false)
	}
	// Where no stock scheduler is at hand, the release in use is the one whose rules are followed.
	if ours || version == "" && s.Origin.Kind == cluster.FromFiles {
		version = fmt.Sprintf("v%s.%d", series, followed.Patch)
	}
	same := "v"+strings.TrimPrefix(version, "v") == src.table.Release
	src.exact, src.Release = same && src.table.Base == "", "Volcano "+series
	if same {
		src.Release = "Volcano " + src.table.Release
	}
	var caveats []string
	switch {
	case ours && s.Origin.Kind.Recorded():
		caveats = append(caveats, "vcdebug-scheduler took this step; these are the places where Volcano does the same.")
	case !src.Ran:
		caveats = append(caveats, "vcdebug ran this session; these are the places where Volcano does the same.")
	}
	if !same {
		caveats = append(caveats, fmt.Sprintf("The names are those of %s, and the release in use, which may differ, is %s.",
			src.table.Release, cmp.Or(text.Safe(version), "not known")))
	}
	src.Caveat = strings.Join(caveats, " ")
	return src
}
