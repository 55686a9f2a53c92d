package manifest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// plainText returns r's content as UTF-8, inflated if it is gzip.
func plainText(r io.Reader) (io.Reader, error) {
	in, head, err := peek(r)
	if err == nil && bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		in, head, err = peek(&inflater{compressed: counter{Reader: in}})
	}
	if err != nil {
		return nil, err
	}
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	// Without a byte-order mark, UTF-16 shows as a zero in every other byte.
	zeros := func(from int) bool {
		return len(head) >= 4 && head[from] == 0 && head[from+2] == 0 && head[1-from] != 0
	}
	const tarMagicAt = 257
	switch {
	case starts("\xff\xfe\x00\x00") || starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder().Reader(in), nil
	case starts("PK\x03\x04") || starts("\x28\xb5\x2f\xfd") || starts("BZh9") || starts("\xfd7zXZ") ||
		len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")):
		return nil, errors.New("this is an archive; unpack it first (only gzip is read as it is)")
	case starts("\xff\xfe") || zeros(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(in), nil
	case starts("\xfe\xff") || zeros(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(in), nil
	case bytes.IndexByte(head[:min(len(head), 512)], 0) >= 0:
		return nil, errors.New("this is binary, not YAML or JSON; a trace is opened with --trace")
	case bytes.Count(head, []byte("\r")) > 1 && !bytes.Contains(head, newline):
		return carriageReturns{in}, nil
	}
	return in, nil
}

// carriageReturns reads text whose lines end as on the classic Mac OS.
type carriageReturns struct{ io.Reader }

func (c carriageReturns) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	for i := range n {
		if p[i] == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	in := bufio.NewReader(r)
	head, err := in.Peek(in.Size())
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return in, head, err
}

type counter struct {
	io.Reader
	count int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// inflater reads gzip within the limits on its size.
type inflater struct {
	compressed counter
	inflated   counter
}

func (f *inflater) Read(p []byte) (int, error) {
	if f.inflated.Reader == nil {
		reader, err := gzip.NewReader(&f.compressed)
		if err != nil {
			return 0, damaged(err)
		}
		f.inflated.Reader = reader
	}
	n, err := f.inflated.Read(p)
	switch size := f.inflated.count; {
	case size > maxInflated || size > maxPiece && size > maxInflation*f.compressed.count:
		return 0, fmt.Errorf("the gzip data inflates to more than %d times its size or %d GiB; if that is right, inflate it first", maxInflation, maxInflated>>30)
	case err != nil && !errors.Is(err, io.EOF):
		return n, damaged(err)
	}
	return n, err
}

func damaged(err error) error {
	return fmt.Errorf("the gzip data is damaged or cut short (%s)", err.Error())
}
