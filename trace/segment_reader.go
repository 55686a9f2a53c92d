package trace

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/vcdebug/vcdebug/trace/wire"
)

// readAhead is how much a scan fetches at once: over a network, each read is
// a round trip.
const readAhead = 256 << 10

// A segmentReader reads one segment, as far as it was listed.
type segmentReader struct {
	store Store
	SegmentFile
	// ahead is the least that is fetched; window holds it, from start on.
	ahead  int64
	start  int64
	window []byte
	heads  wire.Coder
	// held has the blocks that were fetched already, by offset.
	held map[int64][]byte
}

func (r *segmentReader) bytes(offset, length int64) ([]byte, error) {
	if offset < 0 || length > r.Size-offset {
		return nil, errCut
	}
	if offset < r.start || offset+length > r.start+int64(len(r.window)) {
		window := make([]byte, min(max(length, r.ahead), r.Size-offset))
		n, err := r.store.ReadAt(r.Name, window, offset)
		if int64(n) < length {
			if err == nil || errors.Is(err, io.EOF) {
				err = errCut
			}
			return nil, err
		}
		r.start, r.window = offset, window[:n]
	}
	return r.window[offset-r.start:][:length], nil
}

// record returns the record at offset, if the segment holds all of it. Its
// blocks are checked when they are read.
func (r *segmentReader) record(offset int64) (*record, error) {
	length, err := r.bytes(offset, lengthSize)
	if err != nil {
		return nil, err
	}
	framedSize := lengthSize + int64(le.Uint16(length))
	whole, err := r.bytes(offset, framedSize+checksumSize)
	if err != nil {
		return nil, err
	}
	if le.Uint32(whole[framedSize:]) != headChecksum(whole[:framedSize], offset) {
		return nil, errChecksum
	}
	found, err := parseRecord(&r.heads, whole[:framedSize], offset)
	if err == nil && found.end > r.Size {
		return nil, errCut
	}
	return found, err
}

func (r *segmentReader) packed(b block) ([]byte, error) {
	if packed := r.held[b.offset]; packed != nil {
		return packed, nil
	}
	packed, err := r.bytes(b.offset, int64(b.size))
	if err == nil && crc32.Checksum(packed, castagnoli) != b.checksum {
		return nil, errChecksum
	}
	return packed, err
}

func (r *segmentReader) message(b block) ([]byte, error) {
	packed, err := r.packed(b)
	if err != nil {
		return nil, err
	}
	return decompress(packed)
}

// index returns the index of a closed segment, and its records without reading them.
func (r *segmentReader) index() (index *record, records []*record, err error) {
	end, err := r.bytes(r.Size-trailerSize, trailerSize)
	if err != nil {
		return nil, nil, err
	}
	if !bytes.HasSuffix(end, []byte(trailerMagic)) {
		return nil, nil, errNoIndex
	}
	index, err = r.record(int64(le.Uint64(end)))
	if err != nil {
		return nil, nil, err
	}
	if index.kind != recordIndex || index.end != r.Size-trailerSize {
		return nil, nil, errBadIndex
	}
	heads, err := r.message(index.content)
	if err != nil {
		return nil, nil, err
	}
	records, err = parseIndex(heads, index.offset)
	return index, records, err
}

// parseIndex is parseHeads for all records, which must reach the index exactly.
func parseIndex(heads []byte, indexOffset int64) ([]*record, error) {
	records, err := parseHeads(heads, headerSize, indexOffset)
	if err == nil && endAfter(records, headerSize) != indexOffset {
		return nil, errBadIndex
	}
	return records, err
}

// parseHeads lays the heads' records end to end from an offset on. They must end by limit.
func parseHeads(heads []byte, offset, limit int64) ([]*record, error) {
	var c wire.Coder
	var records []*record
	for len(heads) >= lengthSize && offset < limit {
		size := min(lengthSize+int(le.Uint16(heads)), len(heads))
		next, err := parseRecord(&c, heads[:size], offset)
		if err != nil {
			return nil, err
		}
		records, offset, heads = append(records, next), next.end, heads[size:]
	}
	if len(heads) > 0 || offset > limit {
		return nil, errBadIndex
	}
	return records, nil
}

// endAfter returns where the records end that begin at an offset.
func endAfter(records []*record, offset int64) int64 {
	if len(records) == 0 {
		return offset
	}
	return records[len(records)-1].end
}

// A reading is what one pass over a segment found.
type reading struct {
	// format and after are the header's, if the pass began there. It goes no
	// further in a newer format, and its end stays 0.
	format  uint32
	after   uint64
	records []*record
	// end is where the pass stopped, and flaw why, unless the bytes ran out.
	end  int64
	flaw flaw
	// closed is set if the pass reached the index, so that no record follows.
	closed bool
	// index is set if that is sound.
	index *record
}

func (pass *reading) firstSession() *record {
	if at := slices.IndexFunc(pass.records, func(r *record) bool { return r.kind == recordSession }); at >= 0 {
		return pass.records[at]
	}
	return nil
}

// readSegment returns the records from an offset on: 0, or the end of an earlier pass.
func readSegment(store Store, file SegmentFile, from int64) (reading, error) {
	r := &segmentReader{store: store, SegmentFile: file}
	pass := reading{end: from}
	err := r.fill(&pass)
	if f, ok := errors.AsType[flaw](err); ok {
		pass.flaw, err = f, nil
	}
	return pass, err
}

func (r *segmentReader) fill(pass *reading) error {
	if pass.end > 0 {
		return r.scan(pass)
	}
	header, err := r.bytes(0, headerSize)
	if err != nil {
		return err
	}
	pass.format, pass.after, err = parseHeader(header)
	if err != nil || pass.format > formatVersion {
		return err
	}
	index, records, err := r.index()
	if isFlaw(err) {
		pass.end = headerSize
		return r.scan(pass)
	}
	pass.index, pass.records, pass.end, pass.closed = index, records, r.Size, true
	return err
}

func (r *segmentReader) scan(pass *reading) error {
	if sieve, ok := r.store.(Sieve); ok && pass.end < r.Size {
		records, err := r.siftedRecords(sieve, pass.end)
		if err != nil {
			return err
		}
		pass.records, pass.end = records, endAfter(records, pass.end)
	}
	// After sifted heads there is only the index, or a record that is still being written.
	if pass.records == nil {
		r.ahead = readAhead
	}
	for pass.end < r.Size {
		next, err := r.record(pass.end)
		if err != nil {
			return err
		}
		if next.kind == recordIndex {
			return r.finish(pass, next)
		}
		pass.records, pass.end = append(pass.records, next), next.end
	}
	return nil
}

func (r *segmentReader) finish(pass *reading, index *record) error {
	pass.closed = true
	if index.end+trailerSize > r.Size {
		return errCut
	}
	_, _, err := r.index()
	if isFlaw(err) {
		return errBadIndex
	}
	pass.index, pass.end = index, r.Size
	return err
}
