// Package wire is the trace's binary encoding of values.
//
// A [Coder] either encodes or decodes, and every call takes a pointer, so one
// function describes a type's layout for both directions. Encoding only reads
// through the pointers.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
	"unsafe"
)

// MaxMemory bounds what decoding one message may allocate for its lists.
const MaxMemory = 4 << 30

// errMalformed reports bytes that no encoder wrote.
var errMalformed = errors.New("malformed data")

// A message keeps unlike values in separate streams, where they compress
// better.
const (
	streamMain = iota
	streamText
	streamNumbers
	streamFractions
	streamCount
)

// Coder encodes or decodes one message. The zero Coder encodes. After a
// decoding error it yields zero values, so callers check once, at the end.
type Coder struct {
	decoding bool
	streams  [streamCount][]byte
	// text is the text stream when decoding; all strings share its memory.
	text         string
	words, names table
	memory       uint64
	err          error
	// lastWords is the last list that Words coded.
	lastWords []string

	// A message's own coder has its extensions, by number, and is their base.
	extensions []*Coder
	base       *Coder
	number     uint64
	// An extension is known once it is asked for, and absent if the message lacks it.
	known, absent bool
}

// NewDecoder returns a Coder that decodes message and does not retain it.
func NewDecoder(message []byte) *Coder {
	c := new(Coder)
	c.Decode(message)
	return c
}

// Decode makes c a decoder of another message. That saves allocations where
// there are many small ones.
func (c *Coder) Decode(message []byte) {
	// An absent extension has no state, and the next message is likely to lack it too.
	*c = Coder{decoding: true, extensions: slices.DeleteFunc(c.extensions, func(e *Coder) bool { return !e.absent })}
	if rest := c.readStreams(message); len(rest) > 0 {
		c.extensions = nil
		c.readExtensions(rest)
	}
}

func (c *Coder) readStreams(message []byte) (rest []byte) {
	for i := range c.streams {
		size, n := binary.Uvarint(message)
		if n <= 0 || size > uint64(len(message)-n) {
			c.Fail(errMalformed)
			return nil
		}
		c.streams[i], message = message[n:n+int(size)], message[n+int(size):]
	}
	c.text, c.streams[streamText] = string(c.streams[streamText]), nil
	return message
}

// Expect makes room for encoding about this many integers and floats.
func (c *Coder) Expect(integers, floats int) {
	c.streams[streamMain] = slices.Grow(c.streams[streamMain], integers+integers/4)
	c.streams[streamNumbers] = slices.Grow(c.streams[streamNumbers], floats+floats/2)
	c.streams[streamFractions] = slices.Grow(c.streams[streamFractions], floats)
}

// Decoding reports which way c works.
func (c *Coder) Decoding() bool { return c.decoding }

// Message returns all that was encoded.
func (c *Coder) Message() []byte { return c.appendExtensions(c.appendStreams(nil)) }

func (c *Coder) appendStreams(message []byte) []byte {
	message = slices.Grow(message, streamCount*binary.MaxVarintLen64+c.remaining())
	for _, stream := range c.streams {
		message = append(binary.AppendUvarint(message, uint64(len(stream))), stream...)
	}
	return message
}

// Fail records err, unless there was an earlier error, and ends decoding.
func (c *Coder) Fail(err error) {
	if c.err == nil && err != nil {
		c.err, c.streams, c.text = err, [streamCount][]byte{}, ""
	}
	if c.base != nil {
		c.base.Fail(err)
	}
}

// Finish returns the first error, counting bytes left undecoded as one.
func (c *Coder) Finish() error {
	unfinished := func(e *Coder) bool { return e.known && e.remaining() > 0 }
	if c.decoding && (c.remaining() > 0 || slices.ContainsFunc(c.extensions, unfinished)) {
		c.Fail(errMalformed)
	}
	return c.err
}

// exhausted fails a read past the end, unless all is zeros.
func (c *Coder) exhausted() {
	if !c.absent {
		c.Fail(errMalformed)
	}
}

func (c *Coder) remaining() int {
	left := len(c.text)
	for _, stream := range c.streams {
		left += len(stream)
	}
	return left
}

func (c *Coder) put(v uint64) {
	if v < 0x80 { // Appending in place writes only the length, which needs no write barrier.
		c.streams[streamMain] = append(c.streams[streamMain], byte(v))
		return
	}
	c.streams[streamMain] = binary.AppendUvarint(c.streams[streamMain], v)
}

func (c *Coder) get(stream int) uint64 {
	v, n := binary.Uvarint(c.streams[stream])
	if n <= 0 {
		c.exhausted()
		return 0
	}
	c.streams[stream] = c.streams[stream][n:]
	return v
}

// Uint codes an unsigned integer.
func Uint[T ~uint8 | ~uint32 | ~uint64](c *Coder, v *T) {
	if !c.decoding {
		c.put(uint64(*v))
		return
	}
	wide := c.get(streamMain)
	*v = T(wide)
	if uint64(*v) != wide {
		c.Fail(errMalformed)
	}
}

// Int codes a signed integer.
func Int[T ~int | ~int32 | ~int64](c *Coder, v *T) {
	if !c.decoding {
		c.put(uint64(int64(*v)<<1 ^ int64(*v)>>63))
		return
	}
	zigzag := c.get(streamMain)
	wide := int64(zigzag>>1) ^ -int64(zigzag&1)
	*v = T(wide)
	if int64(*v) != wide {
		c.Fail(errMalformed)
	}
}

// Bool codes a truth value.
func Bool(c *Coder, v *bool) {
	switch {
	case c.decoding:
		*v = c.get(streamMain) != 0
	case *v:
		c.put(1)
	default:
		c.put(0)
	}
}

// Time codes an instant to the nanosecond. It decodes in UTC.
func Time(c *Coder, t *time.Time) {
	set := !t.IsZero()
	Bool(c, &set)
	if !set {
		return
	}
	seconds, nanos := t.Unix(), uint32(t.Nanosecond())
	Int(c, &seconds)
	Uint(c, &nanos)
	if c.decoding {
		*t = time.Unix(seconds, int64(nanos)).UTC()
	}
}

// Float codes a number bit for bit.
func Float(c *Coder, v *float64) {
	if c.decoding {
		*v = c.getFloat()
	} else {
		c.putFloats([]float64{*v})
	}
}

// Floats codes a list of numbers bit for bit.
func Floats(c *Coder, values *[]float64) {
	Size(c, values)
	if !c.decoding {
		c.putFloats(*values)
		return
	}
	for i := range *values {
		(*values)[i] = c.getFloat()
	}
}

// maxWhole is where a whole number stops being shorter than its bits.
const maxWhole = 1 << 49

// putFloats writes a whole number, as most scores are, plus one; anything else
// is a zero that stands for the next eight bytes of fractions.
func (c *Coder) putFloats(values []float64) {
	numbers, fractions := c.streams[streamNumbers], c.streams[streamFractions]
	for _, v := range values {
		bits := math.Float64bits(v)
		if v >= 0 && v < maxWhole && math.Float64bits(float64(int64(v))) == bits {
			numbers = binary.AppendUvarint(numbers, uint64(int64(v))+1)
		} else {
			numbers, fractions = append(numbers, 0), binary.LittleEndian.AppendUint64(fractions, bits)
		}
	}
	c.streams[streamNumbers], c.streams[streamFractions] = numbers, fractions
}

func (c *Coder) getFloat() float64 {
	if whole := c.get(streamNumbers); whole > 0 {
		return float64(whole - 1)
	}
	fractions := c.streams[streamFractions]
	if len(fractions) < 8 {
		c.exhausted()
		return 0
	}
	c.streams[streamFractions] = fractions[8:]
	return math.Float64frombits(binary.LittleEndian.Uint64(fractions))
}

// Size codes the length of a list whose items take at least a byte each and,
// when decoding, makes the list. An empty list decodes as nil.
func Size[S ~[]T, T any](c *Coder, list *S) {
	if !c.decoding {
		c.put(uint64(len(*list)))
		return
	}
	*list = nil
	count := c.get(streamMain)
	if count == 0 {
		return
	}
	if count > uint64(c.remaining()) {
		c.Fail(errMalformed)
		return
	}
	var item T
	if c.Spend(count * uint64(unsafe.Sizeof(item))) {
		*list = make(S, count)
	}
}

// Spend counts memory that decoding is about to allocate, and reports whether
// it stays within [MaxMemory].
func (c *Coder) Spend(bytes uint64) bool {
	if c.base != nil {
		return c.base.Spend(bytes)
	}
	c.memory += bytes
	if c.memory > MaxMemory {
		c.Fail(fmt.Errorf("decoding it would take more than %d GiB", MaxMemory>>30))
	}
	return c.err == nil
}

// List codes a list and each of its items.
func List[S ~[]T, T any](c *Coder, list *S, item func(*Coder, *T)) {
	Size(c, list)
	for i := 0; i < len(*list) && c.err == nil; i++ {
		item(c, &(*list)[i])
	}
}
