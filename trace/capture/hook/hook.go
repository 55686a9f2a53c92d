// Package hook is where a debugger finds the sessions of vcdebug-scheduler.
package hook

import "github.com/vcdebug/vcdebug/trace"

// SessionEnded does nothing. The scheduler calls it once for each session it
// acts on, so that one probe shows the whole session, whatever the
// compiler inlined. Captures find it by its name and its parameter's.
//
//go:noinline
func SessionEnded(session *trace.Session) {} //nolint:revive // A capture finds the parameter by its name.
