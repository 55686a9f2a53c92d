package bridge

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler"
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

var seriesOf = regexp.MustCompile(`^v?(\d+\.\d+)\b`)

// For returns the source of a session that was read whole.
func For(s *trace.Session) *Source {
	behavior, version := cmp.Or(s.Input.Setup.Behavior, cluster.Volcano115), s.Origin.Version
	ours := s.Origin.Kind == cluster.FromScheduler || s.Origin.Kind == cluster.FromShadow || strings.HasPrefix(version, "vcdebug")
	src := &Source{table: tables()[behavior], Ran: s.Origin.Kind == cluster.FromProcess && !ours}
	if src.table == nil {
		src.Caveat = fmt.Sprintf("There is no table of the functions of %s, whose rules this session follows.", text.Safe(string(behavior)))
		return src
	}
	if config, err := scheduler.ParseConfig(s.Input.Setup); err == nil {
		src.topology = config.ActionArguments("preempt").Bool("enableTopologyAwarePreemption", false)
	}
	// Where no stock scheduler is at hand, the table's own release is as good as any.
	stock := !ours && (version != "" || s.Origin.Kind != cluster.FromFiles)
	src.exact = !stock || "v"+strings.TrimPrefix(version, "v") == src.table.Release
	series := seriesOf.FindStringSubmatch(src.table.Release)[1]
	src.Release = "Volcano " + series
	if src.exact {
		src.Release = "Volcano " + src.table.Release
	}
	switch {
	case ours && s.Origin.Kind.Recorded():
		src.Caveat = "vcdebug-scheduler took this step; these are the places where Volcano does the same."
	case !src.Ran:
		src.Caveat = "vcdebug ran this session; these are the places where Volcano does the same."
	}
	src.Caveat = strings.TrimSpace(src.Caveat + " " + src.inexactness(version, series))
	return src
}

func (src *Source) inexactness(version, series string) string {
	running := seriesOf.FindStringSubmatch(version)
	switch {
	case src.exact:
		return ""
	case running == nil:
		return fmt.Sprintf("The scheduler's release is not known, so lines and closures, which are those of %s, are left out.", src.table.Release)
	case running[1] != series:
		return fmt.Sprintf("The scheduler is %s, whose functions may differ from those of %s.", text.Safe(version), series)
	}
	return fmt.Sprintf("Lines and closures are known only for %s, and the scheduler is %s.", src.table.Release, text.Safe(version))
}
