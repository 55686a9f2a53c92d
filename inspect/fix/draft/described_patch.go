package draft

import (
	"path"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster/custom"
)

// overwritesUnread reports whether an operation adds a map of which the cluster's object
// may have entries that were not read. Of annotations only some are kept.
func (o operation) overwritesUnread() bool {
	return path.Base(o.Path) == "annotations" || path.Base(o.Path) == "metadata"
}

// addsObject reports whether an operation adds an object where none was read. The cluster
// may have one all the same: with only fields that are not read, or with labels given since.
func (o operation) addsObject() bool {
	return o.overwritesUnread() || o.old == nil && isObject(o.Value) && path.Base(o.Path) != "-"
}

// addsToUnread reports whether no one JSON patch can make an edit.
func addsToUnread(e *edit) bool {
	return slices.ContainsFunc(new(script).diff(e.before, e.after).edits, operation.overwritesUnread)
}

// patchesForDescribed returns those that make the new workload of the cluster's own copy, one after another.
func (s *script) patchesForDescribed(before, after *custom.Object) (patches []patch) {
	d := s.diff(before, after)
	for _, edit := range d.edits {
		if edit.addsObject() {
			patches = append(patches, s.merging(edit)...)
		}
	}
	if d.edits = slices.DeleteFunc(d.edits, operation.addsObject); len(d.edits) > 0 {
		patches = append(patches, d.jsonPatch(nil, false))
	}
	// The API server drops a new object's status only if its kind has that subresource, as the built-in ones do.
	if before.DescribedAs != nil || len(patches) == 0 {
		patches = append(patches, patch{"merge", `{"status":null}`})
	}
	return patches
}

// merging adds entries to a map that may or may not exist. Only a merge patch can, and that cannot
// reach into a list, so the list's entry is lifted out for as long.
func (s *script) merging(edit operation) []patch {
	const lifted = "/lifted"
	merge := func(pointer string) patch {
		body := edit.Value
		for _, key := range slices.Backward(strings.Split(pointer, "/")[1:]) {
			body = object{pointerUnescapes.Replace(key): body}
		}
		return patch{"merge", s.encoded(body)}
	}
	indexes := indexInPointer.FindAllStringIndex(edit.Path, -1)
	if indexes == nil {
		return []patch{merge(edit.Path)}
	}
	move := func(from, to string) patch {
		return patch{"json", s.encoded([]operation{{Op: "move", From: from, Path: to}})}
	}
	end := indexes[len(indexes)-1][1]
	return []patch{move(edit.Path[:end], lifted), merge(lifted + edit.Path[end:]), move(lifted, edit.Path[:end])}
}

var pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")
