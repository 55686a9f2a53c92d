// Package session holds the state that one session changes, and is the only
// way from an action to a plugin, which is how every answer gets recorded.
package session

import (
	"hash/fnv"
	"slices"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/index"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/scheduler/vector"
	"github.com/vcdebug/vcdebug/trace"
)

// Options says how a session runs and what it records.
type Options struct {
	Tracing bool
	// RowLimit is the number of rows after which the record is abridged.
	RowLimit int
	// WholeFor names a pod whose tables are never abridged.
	WholeFor string
	// Replay leaves scripts untimed, so that only the input cuts them off.
	Replay bool
	// Unshared computes every pod's table afresh, to test sharing against.
	Unshared bool
	// Spend, if set, hears of work, and cuts the session short by returning false.
	Spend func(rows int) (goOn bool)
	// Watch, if set, hears of each event once its step is taken. An abridged
	// session takes some back, and uses their indexes again.
	Watch func(s *Session, index int, e *trace.Event)
}

// Session is one run over an index. It is not safe for concurrent use.
type Session struct {
	Index   *index.Index
	Cluster *cluster.Cluster
	Space   *vector.Space
	Config  *config.Config
	Profile *profile.Profile
	Options Options

	// Nodes, Queues and Jobs are sorted by name.
	Nodes  []*Node
	Queues []*Queue
	Jobs   []*Job

	// Bound holds the tasks whose Tried step was committed, and Evicted the committed evictions.
	Bound   []*Task
	Evicted []Step
	// CutOffs holds the input's cut-offs, then those of this session.
	CutOffs []cluster.CutOff

	queues map[string]*Queue
	// jobAt is parallel to Index.Jobs, with nil where a job was dropped.
	jobAt   []*Job
	plugins plugins
	rec     recorder
	focus   focus
	tables  tables
	changes []Change
	state   uint64
	// diverged is set once the firm outlook differs from the expected one.
	diverged  bool
	view      view
	following following
	// began is what the spans of timing count from.
	began  time.Time
	timing trace.Timing
	// stopped is set once the session is cut short.
	stopped   bool
	crashedIn string
}

// Open begins a session. The caller registers plugins, then calls Opened.
func Open(ix *index.Index, conf *config.Config, options Options) *Session {
	s := &Session{
		Index: ix, Cluster: ix.Input.Cluster, Space: ix.Space, Config: conf, Profile: ix.Profile, Options: options,
		CutOffs: slices.Clip(ix.Input.CutOffs), following: newFollowing(ix.Input.Follow), began: time.Now(),
	}
	s.openNodes()
	s.openQueues()
	dropped := s.openJobs()
	s.spend(rowsPerNode*len(s.Nodes) + rowsPerJob*len(s.Jobs))
	s.openRecord()
	s.openTables()
	for _, group := range dropped {
		s.rec.skip("", group.Name, "", trace.CodeQueueMissing, ix.Input.Setup.QueueOr(group.Object.Spec.Queue))
	}
	return s
}

// Now returns the session's time.
func (s *Session) Now() time.Time { return s.Index.Input.Now }

// State is equal at two moments of a session if the same steps stand at both.
func (s *Session) State() uint64 { return s.state }

// Draw stands in for Volcano's random choices: it picks one of n for a task.
// It depends on nothing but the seed and the task, and seed 0 picks the first.
func (s *Session) Draw(t *Task, n int) int { return draw(s.Index.Input.Seed, t, n) }

func draw(seed uint64, t *Task, n int) int {
	if seed == 0 || n < 2 {
		return 0
	}
	name := fnv.New64a()
	_, _ = name.Write([]byte(t.Name)) // A hash never fails to write.
	return int(scramble(name.Sum64()^scramble(seed)) % uint64(n))
}

// scramble is SplitMix64's finaliser.
func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
