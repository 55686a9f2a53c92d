package trace

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/vcdebug/vcdebug/cluster"
)

// Run is a stretch of sessions that make one history: of one scheduler on one
// cluster, with time going forwards. A restart does not end it.
type Run struct {
	First uint64    `json:"first"`
	Last  uint64    `json:"last"`
	From  time.Time `json:"from"`
	To    time.Time `json:"to"`
}

// Runs divides summaries into runs, oldest first.
func Runs(summaries []Summary) []Run {
	runs := []Run{}
	for i, s := range summaries {
		if i == 0 || s.Run != summaries[i-1].Run {
			runs = append(runs, Run{First: s.ID, From: s.Time})
		}
		runs[len(runs)-1].Last, runs[len(runs)-1].To = s.ID, s.Time
	}
	return runs
}

func runNote(why string) Note { return Note{Kind: NoteRun, Text: "another run begins, " + why} }

// A signature says who made a session, and of which cluster. A scheduler's
// host is no part of it, as each rollout changes that.
type signature struct {
	origin cluster.Origin
	setup  cluster.Setup
	// landmarks are the UIDs of the nodes and queues, of which some outlast any restart.
	landmarks []types.UID
}

func signatureOf(origin cluster.Origin, setup cluster.Setup, c *cluster.Cluster) *signature {
	sig := &signature{origin: origin, setup: setup}
	for _, kind := range [...]cluster.Kind{cluster.KindNode, cluster.KindQueue} {
		for o := range c.Of(kind).All() {
			if o.GetUID() != "" {
				sig.landmarks = append(sig.landmarks, o.GetUID())
			}
		}
	}
	slices.Sort(sig.landmarks)
	return sig
}

// An opening is where a segment's first input lies. Its zero value is none.
type opening struct {
	file  SegmentFile
	input block
}

// signature returns nil if the input cannot be read. Whoever asks for its
// session learns why.
func (o opening) signature(store Store) *signature {
	if o.input.size == 0 {
		return nil
	}
	var first checkpoint
	delta, err := decodeBlock(&segmentReader{store: store, SegmentFile: o.file}, o.input, "a session's input", first.advance)
	if err != nil {
		return nil
	}
	return signatureOf(first.Origin.Opened(), first.Setup, first.cluster.Apply(delta))
}

// parting says why next cannot be of the same run as sig, if that is known.
func (sig *signature) parting(next *signature) string {
	switch {
	case sig == nil || next == nil:
		return ""
	case sig.origin.Kind != next.origin.Kind || !sig.sharesPods(next) && !next.sharesPods(sig):
		return "by another scheduler"
	case sig.origin.Kind == cluster.FromFiles && sig.origin.Name != next.origin.Name:
		return "simulated from other files"
	case !slices.Equal(sig.origin.WhatIf.Changes, next.origin.WhatIf.Changes) || sig.origin.WhatIf.Session != next.origin.WhatIf.Session:
		return "simulated with other changes"
	case len(sig.landmarks) > 0 && len(next.landmarks) > 0 && !slices.ContainsFunc(next.landmarks, sig.hasLandmark):
		return "on another cluster"
	}
	return ""
}

func (sig *signature) sharesPods(other *signature) bool {
	names := other.setup.SchedulerNames
	return len(names)+len(sig.setup.SchedulerNames) == 0 || slices.ContainsFunc(names, sig.setup.Schedules)
}

func (sig *signature) hasLandmark(uid types.UID) bool {
	_, found := slices.BinarySearch(sig.landmarks, uid)
	return found
}
