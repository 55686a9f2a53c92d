package trace

// The subjects of those warnings of [CodeUnreadable] for which a capture lacks a
// whole part of its session, and not only some detail. Traces store the values.
const (
	UnseenRest      = "the rest of the session"
	UnseenOtherJobs = "other jobs"
	UnseenCache     = "the cache"
)

// LeavesOutPart reports whether the warning is for a whole part that a capture lacks.
func (w *Warning) LeavesOutPart() bool {
	return w.Code == CodeUnreadable && (w.Subject == UnseenRest || w.Subject == UnseenOtherJobs || w.Subject == UnseenCache)
}
