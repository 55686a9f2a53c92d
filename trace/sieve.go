package trace

import (
	"fmt"
	"hash/crc32"
	"io"
)

// A Sieve is a [Store] that can pick one part out of a segment's records, so
// that the rest does not cross the network.
type Sieve interface {
	Store
	// Sift returns what [Sift] writes. Whatever it leaves out at the end is read with ReadAt.
	Sift(segment string, part Part, from, to int64) ([]byte, error)
}

// Part is what a [Sieve] can pick.
type Part string

const (
	// Heads are those of the records that lie wholly in a range, which begins with one.
	// They come as an index's block holds them, and then the checksum of that block.
	Heads Part = "heads"
	// Inputs are the input blocks that begin in a range, end to end. Their heads have their checksums.
	Inputs Part = "inputs"
)

// Sift writes a part of a segment's records, up to the first that is damaged.
func Sift(w io.Writer, segment *io.SectionReader, part Part, from, to int64) error {
	r := &segmentReader{store: soleSegment{segment}, SegmentFile: SegmentFile{Size: segment.Size()}, ahead: readAhead}
	switch part {
	case Heads:
		r.Size = min(r.Size, to)
		return r.siftHeads(w, from)
	case Inputs:
		return r.siftInputs(w, from, to)
	}
	return fmt.Errorf("a segment has no part %q", part)
}

type soleSegment struct{ content io.ReaderAt }

func (soleSegment) Segments() ([]SegmentFile, error) { return nil, nil }

func (s soleSegment) ReadAt(_ string, p []byte, offset int64) (int, error) {
	return s.content.ReadAt(p, offset)
}

// each calls visit for the records that begin in a range, up to the index or a flaw.
func (r *segmentReader) each(from, to int64, visit func(*record) error) error {
	for from < to {
		next, err := r.record(from)
		if isFlaw(err) || err == nil && next.kind == recordIndex {
			break
		}
		if err == nil {
			from, err = next.end, visit(next)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *segmentReader) siftHeads(w io.Writer, from int64) error {
	var heads []byte
	err := r.each(from, r.Size, func(next *record) error {
		heads = append(heads, next.framed...)
		return nil
	})
	if err != nil || heads == nil {
		return err
	}
	packed, b := pack(heads)
	_, err = w.Write(le.AppendUint32(packed, b.checksum))
	return err
}

func (r *segmentReader) siftInputs(w io.Writer, from, to int64) error {
	return r.each(headerSize, to, func(next *record) error {
		if next.input.size == 0 || next.input.offset < from || next.input.offset >= to {
			return nil
		}
		packed, err := r.bytes(next.input.offset, int64(next.input.size))
		if err == nil {
			_, err = w.Write(packed)
		}
		return err
	})
}

// siftedRecords returns the records from an offset on that a sieve has the heads of.
// If those are damaged it returns none, and the segment itself is read.
func (r *segmentReader) siftedRecords(sieve Sieve, from int64) ([]*record, error) {
	sifted, err := sieve.Sift(r.Name, Heads, from, r.Size)
	end := len(sifted) - checksumSize
	if err != nil || end <= 0 || crc32.Checksum(sifted[:end], castagnoli) != le.Uint32(sifted[end:]) {
		return nil, err
	}
	if heads, err := decompress(sifted[:end]); err == nil {
		if records, err := parseHeads(heads, from, r.Size); err == nil {
			return records, nil
		}
	}
	return nil, nil
}

// siftInto adds to held those of the input blocks, which follow one another, that it lacks.
func (r *segmentReader) siftInto(held map[int64][]byte, sieve Sieve, blocks []block) error {
	for len(blocks) > 0 && held[blocks[0].offset] != nil {
		blocks = blocks[1:]
	}
	var sifted []byte
	var err error
	switch len(blocks) {
	case 0:
	case 1: // That spares the server a scan.
		sifted, err = r.bytes(blocks[0].offset, int64(blocks[0].size))
	default:
		sifted, err = sieve.Sift(r.Name, Inputs, blocks[0].offset, blocks[len(blocks)-1].offset+1)
	}
	for _, b := range blocks {
		if len(sifted) < int(b.size) || crc32.Checksum(sifted[:b.size], castagnoli) != b.checksum {
			break
		}
		held[b.offset], sifted = sifted[:b.size], sifted[b.size:]
	}
	return err
}
