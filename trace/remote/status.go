// Package remote serves a scheduler's trace over HTTP, read-only, and
// reads it from there.
//
// The server hands out the log's own bytes, so a reader checks them as it
// would a local file, and a slow reader costs the scheduler nothing:
//
//	GET /v1/status                          a Status
//	GET /v1/segments                        the segments' names and sizes
//	GET /v1/segments/{name}                 a segment; Range is honoured
//	GET /v1/segments/{name}/{part}?from&to  a [trace.Part] of it
//	GET /v1/follow                          a Status per line, whenever the log has grown
//
// A reader resumes by asking for the bytes after those it has.
package remote

import (
	"sync"
	"time"
)

// DefaultPort is the port on which a scheduler serves its trace.
const DefaultPort = 11252

const (
	statusPath   = "/v1/status"
	segmentsPath = "/v1/segments"
	followPath   = "/v1/follow"

	// heartbeat is the longest that a live stream stays silent.
	heartbeat = 5 * time.Second
)

// Status describes a scheduler and how far its log reaches.
type Status struct {
	Identity string `json:"identity"`
	Version  string `json:"version,omitempty"`
	Shadow   bool   `json:"shadow"`
	// Active is false for a replica that waits for the lease.
	Active bool `json:"active"`
	// Log changes when the scheduler restarts. Session IDs from under another
	// value may mean other sessions.
	Log string `json:"log"`
	// Latest is the last session that can be read, or 0.
	Latest uint64 `json:"latest"`
	// LastSessionAt is when the last session ran, recorded or not.
	LastSessionAt time.Time `json:"lastSessionAt,omitzero"`
	// TraceError says why the log is falling behind the sessions, if it is.
	TraceError string `json:"traceError,omitempty"`
}

// Feed holds the current Status for any number of readers, and never waits
// for one. Its zero value is ready, and safe for concurrent use.
type Feed struct {
	mu      sync.Mutex
	status  Status
	changed chan struct{}
}

// Update edits the status and tells followers to look at the log again.
func (f *Feed) Update(edit func(*Status)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	edit(&f.status)
	if f.changed != nil {
		close(f.changed)
		f.changed = nil
	}
}

// Status returns the current status.
func (f *Feed) Status() Status {
	status, _ := f.watch()
	return status
}

func (f *Feed) watch() (Status, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	return f.status, f.changed
}
