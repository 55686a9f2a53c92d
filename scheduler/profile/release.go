package profile

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// Release is Volcano v1.Minor.Patch.
type Release struct{ Minor, Patch int }

// Reference is the release that has no difference.
var Reference = Release{15, 1}

// A line is the patches of one minor release.
type line struct {
	// described is what the line's name means without a patch. A trace holds
	// only the name, so this never changes.
	described   Release
	newestPatch int
}

var lines = []line{
	{Release{9, 0}, 1}, {Release{10, 2}, 2}, {Release{11, 2}, 2}, {Release{12, 4}, 4},
	{Release{13, 3}, 3}, {Release{14, 4}, 4}, {Reference, 1}, {unreleased, 0},
}

// unreleased stands for the main branch as of 20 August 2026.
var unreleased = Release{16, 0}

// Choices words the names that [Of] takes.
const Choices = "volcano-1.9 to volcano-1.16 (its main branch, before the release), with or without a patch number, or kube-batch"

// Releases lists the releases whose rules are known, oldest first.
func Releases() (all []Release) {
	for _, l := range lines {
		for patch := range l.newestPatch + 1 {
			all = append(all, Release{l.described.Minor, patch})
		}
	}
	return all
}

func lineOf(minor int) (line, bool) {
	return lists.Find(lines, func(l line) bool { return l.described.Minor == minor })
}

// ReleaseOf returns the release that a behaviour follows.
func ReleaseOf(name cluster.Behavior) (Release, error) {
	if name == cluster.Volcano115 {
		return Reference, nil
	}
	number, isVolcano := strings.CutPrefix(string(name), "volcano-")
	release, hasPatch := parseRelease(number)
	switch l, known := lineOf(release.Minor); {
	case !isVolcano || !known:
		return Release{}, fmt.Errorf("there is no behavior %q; use %s", name, Choices)
	case !hasPatch:
		return l.described, nil
	case release.Patch > l.newestPatch:
		return Release{}, fmt.Errorf("the rules of %s are not known; the nearest are those of %s",
			name, Release{release.Minor, l.newestPatch}.Behavior())
	}
	return release, nil
}

var releaseNumber = regexp.MustCompile(`^1\.([1-9]\d?)(?:\.(0|[1-9]\d?))?$`)

// parseRelease reads "1.12" or "1.12.4". Anything else is the zero release.
func parseRelease(number string) (r Release, hasPatch bool) {
	parts := releaseNumber.FindStringSubmatch(number)
	if parts == nil {
		return r, false
	}
	r.Minor, _ = strconv.Atoi(parts[1])
	r.Patch, _ = strconv.Atoi(parts[2])
	return r, parts[2] != ""
}

// NearestTo returns the known release that is most like that of an image's tag, if
// its line is known. It is exact if the tag is that release's and no vendor's.
func NearestTo(tag string) (r Release, exact, known bool) {
	number, _, _ := strings.Cut(strings.TrimPrefix(tag, "v"), "-")
	r, hasPatch := parseRelease(number)
	l, known := lineOf(r.Minor)
	if !hasPatch {
		return l.described, false, known
	}
	r.Patch = min(r.Patch, l.newestPatch)
	return r, known && r.String() == tag, known
}

// Behavior returns the shortest name of the release.
func (r Release) Behavior() cluster.Behavior {
	if l, _ := lineOf(r.Minor); l.described == r {
		return cluster.Behavior(fmt.Sprintf("volcano-1.%d", r.Minor))
	}
	return cluster.Behavior(fmt.Sprintf("volcano-1.%d.%d", r.Minor, r.Patch))
}

// Released reports whether Volcano has published r.
func (r Release) Released() bool { return r != unreleased }

// String names the release to users.
func (r Release) String() string {
	if !r.Released() {
		return fmt.Sprintf("1.%d (its main branch, before the release)", r.Minor)
	}
	return fmt.Sprintf("v1.%d.%d", r.Minor, r.Patch)
}

// Compare orders releases by their numbers.
func (r Release) Compare(other Release) int {
	return cmp.Or(cmp.Compare(r.Minor, other.Minor), cmp.Compare(r.Patch, other.Patch))
}

// A Span is a set of releases, written as "1.9-1.14.2, 1.15.0". Both ends of a
// range belong to it, and a number without a patch stands for all its patches.
type Span string

// Has reports whether the release is in the span.
func (s Span) Has(r Release) bool {
	for part := range strings.SplitSeq(string(s), ", ") {
		from, to, _ := strings.Cut(part, "-")
		first, _ := parseRelease(from)
		last, hasPatch := parseRelease(cmp.Or(to, from))
		if !hasPatch {
			last.Patch = math.MaxInt
		}
		if first.Compare(r) <= 0 && r.Compare(last) <= 0 {
			return true
		}
	}
	return false
}
