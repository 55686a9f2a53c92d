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

// TraceLine is [View.Line] for an answer about the sessions up to this one.
func (v *View) TraceLine() string {
	if !v.Recorded {
		return v.Line()
	}
	return recording(v.Origin, words("the sessions", v.via), dated("until", v.Origin.TakenAt))
}

func line(origin cluster.Origin, session uint64, via string) string {
	recorded := "a session"
	if session != 0 {
		recorded = fmt.Sprint("session ", session)
	}
	switch {
	case origin.Kind == cluster.FromCluster:
		return words("Source: snapshot of", clusterName(origin.Name), schedulerName(origin.Version)) + ", re-run locally"
	case origin.Kind == cluster.FromSnapshot:
		return words("Source: snapshot", quoteOf(origin.Name), takenAt(origin.TakenAt), schedulerName(origin.Version)) + ", re-run locally"
	case origin.Kind == cluster.FromScheduler, origin.Kind == cluster.FromShadow, origin.Kind == cluster.FromProcess, session != 0 && via != "":
		return recording(origin, words(recorded, via), takenAt(origin.TakenAt))
	}
	return words("Source:", filesName(origin.Name), schedulerName(origin.Version)) + ", re-run locally"
}

// recording always says when, or an old one would read as the present.
func recording(origin cluster.Origin, sessions, when string) string {
	var how string
	switch origin.Kind {
	case cluster.FromScheduler:
		how = words("recorded by vcdebug-scheduler", origin.Name, when)
	case cluster.FromShadow:
		how = words("recorded by the shadow", origin.Name, when) + "; its decisions were not applied"
	case cluster.FromProcess:
		how = words("captured from", origin.Name, schedulerName(origin.Version), when)
	default:
		how = words("simulated from", filesName(origin.Name), when)
	}
	return "Source: " + sessions + ", " + how
}

func filesName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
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

func takenAt(t time.Time) string { return dated("at", t) }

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
