package peek

import (
	"encoding/binary"
	"io"
)

const (
	wordSize = 8
	pageSize = 4096
	// maxRead refuses a length that is garbage before it is allocated.
	maxRead = 1 << 28
	// maxPages bounds the tracer's memory.
	maxPages = 1 << 14
)

// pages reads memory a page at a time, since neighbours are wanted together
// and each read is a system call.
type pages struct {
	source io.ReaderAt
	cached map[uint64][]byte
}

// read returns count elements of the given size, which must not be changed.
func (p *pages) read(address, count uint64, size int64) []byte {
	length, start := count*uint64(size), address%pageSize
	switch {
	case count > maxRead || length > maxRead:
		Fail("implausible length: the value was being changed")
	case length == 0:
		return nil
	case start+length > pageSize:
		return p.fetch(address, length)
	}
	page, ok := p.cached[address-start]
	if !ok {
		if len(p.cached) == maxPages {
			clear(p.cached)
		}
		page = p.fetch(address-start, pageSize)
		p.cached[address-start] = page
	}
	return page[start : start+length]
}

func (p *pages) fetch(address, length uint64) []byte {
	content := make([]byte, length)
	if _, err := p.source.ReadAt(content, int64(address)); err != nil {
		Fail("reading memory at %#x: %w", address, err)
	}
	return content
}

func word(raw []byte, offset int64) uint64 { return binary.LittleEndian.Uint64(raw[offset:]) }
