package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/text"
)

// SourceLine says where a session came from. id numbers the recorded session
// that it is, or whose input it re-runs, and via says how that was reached.
// Names are quoted as they are: make the line safe before printing.
func SourceLine(origin cluster.Origin, id uint64, via string) string {
	recorded, at, release := "a session", dated("at", origin.TakenAt), schedulerName(origin.Version)
	if id != 0 {
		recorded = fmt.Sprint("session ", id)
	}
	var what string
	switch {
	case len(origin.WhatIf.Changes) > 0 && id == 0:
		return "Source: " + whatIf(origin, "")
	case len(origin.WhatIf.Changes) > 0:
		return recording(origin, joinWords(recorded, via), at)
	case origin.Kind == cluster.FromCluster:
		what = joinWords("snapshot of", clusterName(origin.Name), release)
	case origin.Kind == cluster.FromSnapshot && id != 0:
		what = joinWords("the input of", recorded, at)
	case origin.Kind == cluster.FromSnapshot && origin.Name != "":
		what = joinWords(fmt.Sprintf("snapshot of %q", origin.Name), at, release)
	case origin.Kind == cluster.FromSnapshot:
		what = joinWords("snapshot", at, release)
	case origin.Kind.Recorded() || id != 0:
		return recording(origin, joinWords(recorded, via), at)
	default:
		what = joinWords(filesName(origin.Name), release)
	}
	if origin.Applied != "" {
		what += " as if " + origin.Applied + " were applied"
	}
	return joinWords("Source:", what) + ", re-run locally"
}

// TraceLine is [SourceLine] for the recorded sessions up to the one of this
// origin, which is empty if none of them can be read.
func TraceLine(origin cluster.Origin, via string) string {
	if origin.Kind == "" {
		return joinWords("Source: the sessions", via)
	}
	return recording(origin, joinWords("the sessions", via), dated("until", origin.TakenAt))
}

// recording always says when, or an old one would read as the present.
func recording(origin cluster.Origin, sessions, when string) string {
	var how string
	switch origin.Kind {
	case cluster.FromScheduler:
		how = joinWords("recorded by vcdebug-scheduler", origin.Name, when)
	case cluster.FromShadow:
		how = joinWords("recorded by the shadow", origin.Name, when) + "; its decisions were not applied"
	case cluster.FromProcess:
		how = joinWords("captured from", origin.Name, schedulerName(origin.Version), when)
	default:
		how = joinWords("simulated from", filesName(origin.Name), when)
		if len(origin.WhatIf.Changes) > 0 {
			how = whatIf(origin, when)
		}
	}
	return "Source: " + sessions + ", " + how
}

func whatIf(origin cluster.Origin, when string) string {
	const maxChanges = 5
	base := filesName(origin.Name)
	if id := origin.WhatIf.Session; id != 0 {
		base = strings.TrimSuffix(fmt.Sprintf("session %d of %s", id, base), " of ")
	}
	return joinWords("a what-if simulated from", cmp.Or(base, "a cluster"), when) + ": if you " + text.List(origin.WhatIf.Changes, maxChanges)
}

func filesName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}

func joinWords(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// clusterName words the name of a live origin: a context or else a URL.
func clusterName(name string) string {
	if strings.Contains(name, "://") {
		return name
	}
	return fmt.Sprintf("context %q", name)
}

func dated(preposition string, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return preposition + t.UTC().Format(" 2006-01-02 15:04 MST")
}

func schedulerName(version string) string {
	switch {
	case version == "":
		return ""
	case strings.HasPrefix(version, "vcdebug"):
		return "(" + version + ")"
	}
	return "(stock Volcano " + version + ")"
}
