package trace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/vcdebug/vcdebug/internal/version"
	"github.com/vcdebug/vcdebug/trace/wire"
)

// This file is the layout of a segment, as docs/trace-format.md describes it:
//
//	segment = header record* [index-record trailer]
//	record  = length head checksum block*

// formatVersion is the version of the segments that a [Writer] writes. Adding
// a field, an event, a record or a kind of object does not raise it.
const formatVersion = 2

// The extensions of messages. What is added to the format takes the next
// number, unless the last has not been released.
const (
	extensionMarks = iota + 1
	extensionShadow
	extensionTimes
)

// recording is raised whenever the same decisions come to be recorded in other
// events. It tells builds apart that have no version.
const recording = 2

// recorder names this build in the sessions that it records.
var recorder = fmt.Sprint(version.String(), "/", recording)

const (
	headerMagic  = "VCDTRACE"
	trailerMagic = "VCDINDEX"
	headerSize   = 24
	trailerSize  = 16
	lengthSize   = 2
	checksumSize = 4

	// maxBlock bounds a block, compressed or not.
	maxBlock = 1 << 30
	// maxNoteField keeps a note within what a head's length can express.
	maxNoteField = 16 << 10
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// A flaw is a fault in a segment's bytes, as opposed to a failure to read them.
type flaw string

func (f flaw) Error() string { return string(f) }

const (
	errCut      flaw = "it ends within a record"
	errChecksum flaw = "a checksum does not match"
	errNoIndex  flaw = "it ends without its index"
	errBadIndex flaw = "its index is damaged"
	errForeign  flaw = "it does not begin as a vcdebug trace does"
)

func isFlaw(err error) bool { return errors.As(err, new(flaw)) }

func malformed(what string, err error) flaw {
	return flaw(fmt.Sprintf("%s cannot be decoded: %v", what, err))
}

// header returns a segment's first bytes; after is the last session before it.
func header(after uint64) []byte {
	h := le.AppendUint64(le.AppendUint32([]byte(headerMagic), formatVersion), after)
	return le.AppendUint32(h, crc32.Checksum(h, castagnoli))
}

// parseHeader reads any version's header, as they are all alike.
func parseHeader(h []byte) (format uint32, after uint64, err error) {
	format, after = le.Uint32(h[8:]), le.Uint64(h[12:])
	switch {
	case !bytes.HasPrefix(h, []byte(headerMagic)), format == 0:
		return 0, 0, errForeign
	case le.Uint32(h[20:]) != crc32.Checksum(h[:20], castagnoli):
		return 0, 0, errChecksum
	}
	return format, after, nil
}

func trailer(indexOffset int64) []byte {
	return append(le.AppendUint64(nil, uint64(indexOffset)), trailerMagic...)
}

// A recordType says what a record holds. The list only grows at the end.
type recordType uint8

const (
	recordSession recordType = iota + 1
	recordResults
	recordNote
	recordIndex
)

// An ending says why a segment was closed.
type ending uint8

const (
	endRotation ending = iota + 1 // Another segment follows.
	endClose                      // The writer closed the log.
)

// A head is the small part of a record: all that a list of sessions needs.
type head struct {
	kind recordType
	// summary is whole for a session; results use its ID and Failed.
	summary Summary
	stamp   stamp
	note    Note
	// ending is the index's.
	ending ending
	// A session has an input block if its input changed, and a content block,
	// its events, if they did. Any other record has at most content.
	input, content block
}

// A stamp is what differs between sessions in which nothing changed.
type stamp struct {
	seed    uint64
	takenAt time.Time
	// The times of a session's steps lie with its events.
	total, filtering, scoring, choosing time.Duration
}

func stampOf(s *Session) stamp {
	return stamp{s.Input.Seed, s.Origin.TakenAt, s.Timing.Total, s.Timing.Filtering, s.Timing.Scoring, s.Timing.Choosing}
}

// A block is a compressed message after a head. Its size is 0 if it is absent.
type block struct {
	size, checksum uint32
	// offset is not stored: it follows from the record's.
	offset int64
}

func (h *head) code(c *wire.Coder) {
	wire.Uint(c, &h.kind)
	switch h.kind {
	case recordSession:
		h.codeSession(c)
		h.input.code(c)
		h.content.code(c)
	case recordResults:
		wire.Uint(c, &h.summary.ID)
		wire.Int(c, &h.summary.Failed)
		h.content.code(c)
	case recordNote:
		codeNote(c, &h.note)
	case recordIndex:
		h.content.code(c)
		wire.Uint(c.Extension(extensionMarks), &h.ending)
	default: // A later release's, with its own fields in an extension.
		h.content.code(c)
	}
}

func (h *head) codeSession(c *wire.Coder) {
	s, stamp := &h.summary, &h.stamp
	wire.Uint(c, &s.ID)
	wire.Time(c, &s.Time)
	wire.Uint(c, &stamp.seed)
	wire.Time(c, &stamp.takenAt)
	for _, part := range [...]*time.Duration{&stamp.total, &stamp.filtering, &stamp.scoring, &stamp.choosing} {
		wire.Int(c, part)
	}
	s.Duration = stamp.total
	for _, count := range [...]*int{&s.Events, &s.Binds, &s.Evictions, &s.Waiting, &s.Changed} {
		wire.Int(c, count)
	}
	wire.Bool(c, &s.Repeats)
	wire.Bool(c, &s.Abridged)
	wire.Word(c.Extension(extensionMarks), &s.Synthetic)
	codeCompared(c.Extension(extensionShadow), &s.Compared)
}

func (b *block) code(c *wire.Coder) {
	wire.Uint(c, &b.size)
	if b.size > 0 {
		wire.Uint(c, &b.checksum)
	}
	if b.size > maxBlock {
		c.Fail(errBlockTooLarge)
	}
}

func codeNote(c *wire.Coder, n *Note) {
	wire.Text(c, &n.Kind)
	wire.Time(c, &n.Time)
	wire.Text(c, &n.Subject)
	wire.Text(c, &n.Text)
	wire.Uint(c, &n.After)
	wire.Uint(c, &n.Missing)
}

func codeResults(c *wire.Coder, results *[]Result) {
	wire.List(c, results, func(c *wire.Coder, r *Result) {
		wire.Uint(c, &r.Session)
		wire.Uint(c, &r.Kind)
		wire.Text(c, &r.Pod)
		wire.Word(c, &r.Node)
		wire.Time(c, &r.Time)
		wire.Word(c, &r.Error)
	})
}

// A record is a head and its place in a segment.
type record struct {
	head
	offset, end int64
	// framed is the head as it was stored, and skipped is set if not all of it is known.
	framed  []byte
	skipped bool
}

// parseRecord has c decode a head, given with its length, that stands at offset.
func parseRecord(c *wire.Coder, framed []byte, offset int64) (*record, error) {
	r := &record{offset: offset, framed: framed}
	c.Decode(framed[lengthSize:])
	r.code(c)
	if err := c.Finish(); err != nil {
		return nil, malformed("a record", err)
	}
	r.skipped = c.Skipped() || r.kind < recordSession || r.kind > recordIndex
	r.input.offset = offset + int64(len(framed)) + checksumSize
	r.content.offset = r.input.offset + int64(r.input.size)
	r.end = r.content.offset + int64(r.content.size)
	return r, nil
}

// frame returns the head with its length, as the index holds it too.
func (h *head) frame() []byte {
	var c wire.Coder
	h.code(&c)
	message := c.Message()
	return append(le.AppendUint16(nil, uint16(len(message))), message...)
}

// headChecksum covers the offset too, so that a record is valid in one place.
func headChecksum(framed []byte, offset int64) uint32 {
	return crc32.Update(crc32.Checksum(le.AppendUint64(nil, uint64(offset)), castagnoli), castagnoli, framed)
}

// A draft is a record that is ready but for its place.
type draft struct{ framed, input, content []byte }

var errBlockTooLarge = fmt.Errorf("a block exceeds the limit of %d GiB", maxBlock>>30)

// newDraft compresses the messages, of which either may be nil.
func newDraft(h head, input, content []byte) (d draft, err error) {
	if max(len(input), len(content)) > maxBlock-maxBlock/64 { // Compression can add a little.
		return d, errBlockTooLarge
	}
	d.input, h.input = pack(input)
	d.content, h.content = pack(content)
	d.framed = h.frame()
	if len(d.framed)-lengthSize > math.MaxUint16 {
		return d, errors.New("a record's head exceeds the limit of 64 KiB")
	}
	return d, nil
}

func pack(message []byte) ([]byte, block) {
	if message == nil {
		return nil, block{}
	}
	packed := compress(message)
	return packed, block{size: uint32(len(packed)), checksum: crc32.Checksum(packed, castagnoli)}
}

func (d draft) size() int64 {
	return int64(len(d.framed) + checksumSize + len(d.input) + len(d.content))
}

func (d draft) bytesAt(offset int64) []byte {
	whole := append(make([]byte, 0, d.size()), d.framed...)
	whole = le.AppendUint32(whole, headChecksum(d.framed, offset))
	return append(append(whole, d.input...), d.content...)
}

// The constructors fail only on invalid options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlock))
		return decoder
	})
)

func compress(message []byte) []byte {
	return compressor().EncodeAll(message, make([]byte, 0, len(message)/8+64))
}

func decompress(packed []byte) ([]byte, error) {
	message, err := decompressor().DecodeAll(packed, nil)
	if errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = errBlockTooLarge
	}
	if err != nil {
		return nil, malformed("a block", err)
	}
	return message, nil
}
