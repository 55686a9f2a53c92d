package rerun

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
)

// FieldChange is a value that differs. A side is empty where it is unset.
type FieldChange struct {
	Field  string `json:"field"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Own is set for what the scheduler itself writes there.
	Own bool `json:"own,omitempty"`
	// Lines is set if the sides are lines of a file, and Minor if the field says little.
	Lines, Minor bool `json:"-"`
}

// fieldChanges compares two values by their JSON, leaving out what changes
// with every write.
func fieldChanges(before, after any) (changes []FieldChange) {
	a, b := leavesOf(before), leavesOf(after)
	fields := differingKeys(a, b)
	slices.SortStableFunc(fields, func(x, y string) int { return minor(x) - minor(y) })
	for _, field := range fields {
		if field != "metadata.resourceVersion" && field != "metadata.generation" {
			changes = append(changes, FieldChange{Field: field, Before: a[field], After: b[field], Minor: minor(field) > 0})
		}
	}
	return changes
}

// objectFields is fieldChanges for two versions of an object.
func objectFields(before, after cluster.Object) []FieldChange {
	changes := fieldChanges(shownObject(before), shownObject(after))
	for i, c := range changes {
		switch cluster.KindOf(after) {
		case cluster.KindPodGroup, cluster.KindQueue:
			changes[i].Own = strings.HasPrefix(c.Field, "status.") && c.Field != "status.state"
		case cluster.KindPod:
			changes[i].Own = strings.HasPrefix(c.Field, "status.conditions[PodScheduled]") || c.Field == "status.nominatedNodeName"
		}
	}
	return changes
}

// minor is above 0 for times and the parts of conditions, which say least.
func minor(field string) int {
	return strings.Count(field, "Time") + strings.Count(field, "status.conditions")
}

// leavesOf returns a value's scalars by their paths.
func leavesOf(value any) map[string]string {
	var tree any
	if encoded, err := json.Marshal(value); err == nil { // An input was decoded, so it encodes.
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.UseNumber()
		_ = decoder.Decode(&tree)
	}
	leaves := map[string]string{}
	addLeaves(leaves, "", tree)
	return leaves
}

func addLeaves(leaves map[string]string, path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, member := range value {
			addLeaves(leaves, path+"."+key, member)
		}
	case []any:
		for i, item := range value {
			addLeaves(leaves, path+"["+itemName(path, i, item)+"]", item)
		}
	default:
		if !strings.HasSuffix(path, "].type") || !strings.Contains(path, "conditions[") {
			leaves[strings.TrimPrefix(path, ".")] = fmt.Sprint(value)
		}
	}
}

// itemName names a condition by its type, since their order means nothing.
func itemName(path string, index int, item any) string {
	if members, ok := item.(map[string]any); ok && strings.HasSuffix(path, ".conditions") {
		return fmt.Sprint(members["type"])
	}
	return strconv.Itoa(index)
}
