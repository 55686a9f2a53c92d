package trace

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	strictjson "sigs.k8s.io/json"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// maxCheckpoints bounds the inputs that a Log keeps. They share their objects.
const maxCheckpoints = 32

// A cache holds what the next session to be read is likely to need.
type cache struct {
	sync.Mutex
	// checkpoints are of one segment, least recently used first.
	segment     *segment
	checkpoints []checkpoint
	// fetched has the blocks that have crossed the network, of the segments last read, so
	// that a session which was read can be read again when its scheduler has gone.
	fetched []fetched
	// events were decoded from eventsAt.
	events   *Session
	eventsAt place
}

// fetched holds packed blocks by offset.
type fetched struct {
	segment *segment
	blocks  map[int64][]byte
}

// maxFetched bounds the segments of which blocks are kept.
const maxFetched = 4

// fetchedOf makes a segment the most recently used.
func (c *cache) fetchedOf(s *segment) map[int64][]byte {
	used := fetched{segment: s}
	if at := slices.IndexFunc(c.fetched, func(f fetched) bool { return f.segment == s }); at >= 0 {
		used = c.fetched[at]
		c.fetched = slices.Delete(c.fetched, at, at+1)
	} else {
		used.blocks, c.fetched = map[int64][]byte{}, slices.Delete(c.fetched, 0, max(0, len(c.fetched)+1-maxFetched))
	}
	c.fetched = append(c.fetched, used)
	return used.blocks
}

// A checkpoint is the input after a number of a segment's input blocks.
type checkpoint struct {
	inputs  int
	cluster *cluster.Cluster
	setting
	// skipped names what was passed over on the way.
	skipped []string
}

func (l *Log) locate(id uint64) (Summary, entry, error) {
	// The words for a session that is not there say which ones are.
	if _, err := l.Tail(func(sessions []Summary) bool { _, err := find(sessions, id); return err == nil }); err != nil {
		return Summary{}, entry{}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	at, err := find(l.summaries, id)
	if err != nil {
		return Summary{}, entry{}, cmp.Or(l.refusal(id), err)
	}
	return l.summaries[at], l.entries[at], nil
}

func (l *Log) reader(s *segment) *segmentReader {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &segmentReader{store: l.store, SegmentFile: s.SegmentFile}
}

// Session implements [History]. If the session is damaged, the error is a [Damage].
// Its origin always has a time, so that it cannot pass for the present.
func (l *Log) Session(id uint64) (*Session, error) {
	summary, e, err := l.locate(id)
	if err != nil {
		return nil, err
	}
	s, err := l.events(summary, e)
	if err != nil {
		return nil, err
	}
	in, err := l.input(e)
	if err != nil {
		return nil, err
	}
	in.restore(s)
	s.Input.Cluster, s.Origin.TakenAt = in.cluster, cmp.Or(e.takenAt, summary.Time)
	s.Skipped = slices.Concat(s.Skipped, in.skipped)
	if e.segment.format == format1 {
		migrateSession(s, in.setting)
	}
	l.warn(s, summary)
	return s, nil
}

// Events implements [History].
func (l *Log) Events(id uint64) (*Session, error) {
	summary, e, err := l.locate(id)
	if err != nil {
		return nil, err
	}
	return l.events(summary, e)
}

func (l *Log) events(summary Summary, e entry) (*Session, error) {
	l.cache.Lock()
	defer l.cache.Unlock()
	if at := (place{e.segment, e.events}); l.cache.eventsAt != at {
		decoded, err := load(l, at, "a session's events", decodeEvents)
		if err != nil {
			return nil, err
		}
		l.cache.events, l.cache.eventsAt = decoded, at
	}
	s := *l.cache.events
	s.ID, s.Input.Now, s.Input.Seed, s.Synthetic = summary.ID, summary.Time, e.seed, summary.Synthetic
	s.Timing = Timing{e.total, e.filtering, e.scoring, e.choosing, s.Timing.Spans}
	if summary.Repeats { // The times that lie with its events are an earlier session's.
		s.Timing.Spans = nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.segment.format == format1 && summary.Compared.Differed > 0 {
		s.Comparisons = comparisons1(&s, e.segment.notes)
	}
	if e.segment.skipped {
		s.Skipped = append(slices.Clip(s.Skipped), "records")
	}
	return &s, nil
}

// load reads and decodes a single block. The cache must be locked.
func load[T any](l *Log, at place, what string, decode func([]byte) (T, error)) (value T, err error) {
	r := l.reader(at.segment)
	if _, remote := l.store.(Sieve); remote {
		r.held = l.cache.fetchedOf(at.segment)
		r.held[at.offset], err = r.packed(at.block)
	}
	if err == nil {
		value, err = decodeBlock(r, at.block, what, decode)
	}
	if err != nil {
		err = l.blame(at.segment, at.offset, err)
	}
	return value, err
}

func decodeBlock[T any](r *segmentReader, b block, what string, decode func([]byte) (T, error)) (value T, err error) {
	message, err := r.message(b)
	if err != nil {
		return value, err
	}
	if value, err = decode(message); err != nil {
		err = malformed(what, err)
	}
	return value, err
}

// Results implements [History].
func (l *Log) Results(id uint64) ([]Result, error) {
	summary, e, err := l.locate(id)
	if err == nil && summary.Binds+summary.Evictions > 0 {
		// A result can be recorded before its session, and so in the segment before.
		_, err = l.Tail(func(sessions []Summary) bool { return sessions[0].ID <= e.segment.after })
	}
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	places := l.results[id].places
	l.mu.Unlock()
	l.cache.Lock()
	defer l.cache.Unlock()
	var all []Result
	for _, at := range places {
		some, err := load(l, at, "a list of results", decodeResults)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}

func decodeResults(message []byte) (results []Result, err error) {
	c := wire.NewDecoder(message)
	codeResults(c, &results)
	for i, r := range results {
		results[i].Skipped = c.Skipped() || r.Kind != KindAllocate && r.Kind != KindEvict
	}
	return results, c.Finish()
}

// input builds a session's input from the nearest checkpoint before it.
func (l *Log) input(e entry) (checkpoint, error) {
	l.cache.Lock()
	defer l.cache.Unlock()
	at := l.cache.nearest(e)
	if at.inputs == e.inputs {
		return at, nil
	}
	l.mu.Lock()
	blocks := e.segment.inputs[at.inputs:e.inputs]
	l.mu.Unlock()
	r := l.reader(e.segment)
	if len(blocks) > 1 {
		r.ahead = readAhead
	}
	if sieve, ok := l.store.(Sieve); ok {
		r.held = l.cache.fetchedOf(e.segment)
		if err := r.siftInto(r.held, sieve, blocks); err != nil && !isFlaw(err) {
			return at, l.blame(e.segment, blocks[0].offset, err)
		}
	}
	var pending []cluster.Delta
	for i, b := range blocks {
		delta, err := decodeBlock(r, b, "a session's input", at.advance)
		if err != nil {
			return at, l.blame(e.segment, b.offset, err)
		}
		pending = append(pending, delta)
		// Checkpoints 1, 2, 4... blocks back make stepping backwards cheap too.
		if left := uint(len(blocks) - 1 - i); at.inputs == 1 || bits.OnesCount(left) <= 1 {
			at.cluster, pending = at.cluster.Apply(combine(pending)), nil
			l.cache.keep(at)
		}
	}
	return at, nil
}

// advance moves the checkpoint past one block, but for the delta it returns.
func (at *checkpoint) advance(message []byte) (cluster.Delta, error) {
	change, err := decodeInput(message)
	if err == nil && change.setting != "" {
		var unknown []error
		at.setting = setting{}
		unknown, err = strictjson.UnmarshalStrict([]byte(change.setting), &at.setting, strictjson.DisallowUnknownFields)
		if len(unknown) > 0 {
			change.skipped = append(change.skipped, "settings")
		}
	}
	at.inputs++
	at.skipped = slices.Concat(at.skipped, change.skipped)
	slices.Sort(at.skipped)
	at.skipped = slices.Compact(at.skipped)
	return change.Delta, err
}

// combine returns one delta with the effect of several, as applying a delta
// takes time in proportion to the cluster.
func combine(deltas []cluster.Delta) (all cluster.Delta) {
	if len(deltas) == 1 {
		return deltas[0]
	}
	settled := map[cluster.Key]bool{}
	for _, delta := range slices.Backward(deltas) {
		for _, o := range delta.Put {
			if key := cluster.KeyOf(o); !settled[key] {
				settled[key], all.Put = true, append(all.Put, o)
			}
		}
		for _, key := range delta.Remove {
			if !settled[key] {
				settled[key], all.Remove = true, append(all.Remove, key)
			}
		}
	}
	return all
}

func (c *cache) nearest(e entry) (best checkpoint) {
	if c.segment != e.segment {
		c.segment, c.checkpoints = e.segment, nil
	}
	for _, at := range c.checkpoints {
		if at.inputs <= e.inputs && at.inputs > best.inputs {
			best = at
		}
	}
	if best.inputs > 0 {
		c.keep(best)
	}
	return best
}

// keep makes at the most recently used. The segment's first input always
// stays, as it is the dearest to decode.
func (c *cache) keep(at checkpoint) {
	c.checkpoints = slices.DeleteFunc(c.checkpoints, func(old checkpoint) bool { return old.inputs == at.inputs })
	if len(c.checkpoints) == maxCheckpoints {
		oldest := slices.IndexFunc(c.checkpoints, func(old checkpoint) bool { return old.inputs > 1 })
		c.checkpoints = slices.Delete(c.checkpoints, oldest, oldest+1)
	}
	c.checkpoints = append(c.checkpoints, at)
}
