package source

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
)

// Line says where a session came from; session is its ID, or 0 for a re-run.
// It quotes names as they are: make it safe before printing.
func Line(origin cluster.Origin, session uint64) string { return line(origin, session, "") }

func line(origin cluster.Origin, session uint64, via string) string {
	recorded := "a session"
	if session != 0 {
		recorded = fmt.Sprint("session ", session)
	}
	switch origin.Kind {
	case cluster.FromCluster:
		return words("Source: snapshot of", clusterName(origin.Name), schedulerName(origin.Version)) + ", re-run locally"
	case cluster.FromSnapshot:
		return words("Source: snapshot", quoteOf(origin.Name), takenAt(origin.TakenAt), schedulerName(origin.Version)) + ", re-run locally"
	case cluster.FromScheduler:
		return words("Source:", recorded, via) + words(", recorded by vcdebug-scheduler", origin.Name)
	case cluster.FromShadow:
		return words("Source:", recorded, via) + words(", recorded by the shadow", origin.Name) + "; its decisions were not applied"
	case cluster.FromProcess:
		return words("Source:", recorded, via) + words(", captured from", origin.Name, schedulerName(origin.Version))
	}
	name := origin.Name
	if name == "-" {
		name = "standard input"
	}
	if session != 0 && via != "" {
		return words("Source:", recorded, via) + words(", simulated from", name)
	}
	return words("Source:", name, schedulerName(origin.Version)) + ", re-run locally"
}

func words(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// clusterName words the name of a live origin: a context or else a URL.
func clusterName(name string) string {
	if strings.Contains(name, "://") {
		return name
	}
	return fmt.Sprintf("context %q", name)
}

func quoteOf(name string) string {
	if name == "" {
		return ""
	}
	return fmt.Sprintf("of %q", name)
}

func takenAt(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return "at " + t.UTC().Format("2006-01-02 15:04 MST")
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
