package report

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Saved says in a sentence what a copy of a trace holds.
func Saved(saved trace.Saved, dir string, redacted bool) string {
	what := fmt.Sprint("session ", saved.First)
	if saved.Last != saved.First {
		what = fmt.Sprintf("%s, %d to %d,", text.Count(saved.Sessions, "session"), saved.First, saved.Last)
	}
	size := text.Amount(corev1.ResourceMemory, float64(saved.Bytes))
	if redacted {
		size += ", redacted"
	}
	return fmt.Sprintf("Saved %s in %s (%s).", what, text.Safe(dir), size)
}
