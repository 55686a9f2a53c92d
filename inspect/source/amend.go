package source

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace"
)

// An amendment adds to a copy of a session what its reader knows and its
// recorder did not. It must not write to the slices of the origin.
type amendment func(session *trace.Session, log trace.History)

// amendedLog gives every reader of a history the same amended sessions.
type amendedLog struct {
	trace.History
	amendments []amendment
}

func amended(log trace.History, amendments ...amendment) trace.History {
	return &amendedLog{log, append(slices.Clip(amendments), doubtDamage, doubtWatched)}
}

// Unamended is for [trace.Unamended].
func (l *amendedLog) Unamended() trace.History { return l.History }

func (l *amendedLog) Session(id uint64) (*trace.Session, error) {
	recorded, err := l.History.Session(id)
	if err != nil {
		return nil, err
	}
	session := new(*recorded)
	for _, amend := range l.amendments {
		amend(session, l.History)
	}
	session.Origin = session.Origin.Showing(session.Input.Cluster)
	session.Input.Cluster = session.Input.Cluster.ReadFrom(session.Origin)
	return session, nil
}

func markOutOfDate(origin *cluster.Origin, format string, args ...any) {
	origin.Warn(cluster.WarnOutOfDate, fmt.Sprintf(format, args...))
	origin.Doubts = append(slices.Clip(origin.Doubts), cluster.Doubt{Code: cluster.DoubtOutOfDate})
}

// doubtDamage marks the last sound session of a log that ends in damage.
func doubtDamage(session *trace.Session, log trace.History) {
	damage := log.Damage()
	if !slices.ContainsFunc(damage, func(d trace.Damage) bool { return !d.Unfinished && d.First > session.ID }) {
		return
	}
	isSound := func(s trace.Summary) bool {
		return !slices.ContainsFunc(damage, func(d trace.Damage) bool {
			return d.First != 0 && d.First <= s.ID && (d.Last == 0 || s.ID <= d.Last)
		})
	}
	tail, _ := log.Tail(func([]trace.Summary) bool { return true }) // Reading the session has listed those after it.
	if !slices.ContainsFunc(tail.Sessions, func(s trace.Summary) bool { return s.ID > session.ID && isSound(s) }) {
		markOutOfDate(&session.Origin, "The trace is damaged after session %d, so later ones may be missing; see trace verify.", session.ID)
	}
}

// doubtWatched looks among a shadow's pods for the release that it watches.
func doubtWatched(session *trace.Session, _ trace.History) {
	origin := &session.Origin
	isRelease := func(d cluster.Doubt) bool { return d.Code == cluster.DoubtRelease }
	if origin.Kind != cluster.FromShadow || slices.ContainsFunc(origin.Doubts, isRelease) {
		return
	}
	for _, namespace := range append([]string{session.Input.Setup.ConfigMap.Namespace}, usualNamespaces...) {
		for pod := range session.Input.Cluster.Pods().In(namespace).All() {
			program := cluster.ProgramIn(nil, &pod.Spec.PodSpec)
			if program != nil && !program.Ours && pod.Status.Phase == corev1.PodRunning {
				origin.Doubts = slices.Concat(origin.Doubts, cluster.SchedulerDoubts(program.Version(), nil))
				return
			}
		}
	}
}
