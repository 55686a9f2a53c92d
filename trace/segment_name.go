package trace

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// SegmentSuffix ends the name of every segment of a log.
const SegmentSuffix = ".vctrace"

// IsSegment reports whether a file of this name is read as a segment. Hidden
// files are not: macOS and rsync leave theirs beside a copy.
func IsSegment(name string) bool {
	return strings.HasSuffix(name, SegmentSuffix) && !strings.HasPrefix(name, ".")
}

// A segmentName is what the name SEQUENCE-RANDOM-TRACE.vctrace says.
type segmentName struct {
	sequence int64
	// trace is the same in segments that continue one another.
	trace string
	// linked is false for a name without TRACE. RANDOM then stands in for it,
	// and only the segment's content tells which one it continues.
	linked bool
}

var segmentPattern = regexp.MustCompile(`^(\d{10})-([0-9a-f]{8})(?:-([0-9a-f]{8}))?\.vctrace$`)

// parseSegmentName returns the zero value for a name that no writer gave.
func parseSegmentName(name string) segmentName {
	parts := segmentPattern.FindStringSubmatch(name)
	if parts == nil {
		return segmentName{}
	}
	sequence, _ := strconv.ParseInt(parts[1], 10, 64) // Ten digits always fit.
	return segmentName{sequence, cmp.Or(parts[3], parts[2]), parts[3] != ""}
}

// newSegmentName has a random part, which keeps a reader from taking a new
// segment for one that it knows.
func newSegmentName(sequence int64, trace string) string {
	return fmt.Sprintf("%010d-%s-%s%s", sequence, randomPart(), trace, SegmentSuffix)
}

func randomPart() string { return fmt.Sprintf("%08x", rand.Uint32()) }
