package rerun

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
)

// Assignment gives fields of the object KIND/NAME new values, each as "FIELD=VALUE".
type Assignment struct {
	Object string
	Fields []string
}

// In these fields a key may hold dots. Those of the first list take only strings.
var (
	stringMaps = []string{"labels", "annotations", "nodeSelector"}
	amountMaps = []string{"capability", "deserved", "resource", "minResources", "allocatable", "capacity", "requests", "limits", "hard"}
)

func (s *staging) set(a Assignment) error {
	o, err := s.find(a.Object)
	if err != nil {
		return err
	}
	// One by one, or a misspelt field would hide behind the others.
	for _, field := range a.Fields {
		patch, err := patchSetting(o, field)
		if err == nil {
			_, err = s.patched(o, patch)
		}
		if plugin, _, _ := strings.Cut(field, "."); err != nil && scheduler.Features().Lookup(config.PluginKind, plugin) != nil {
			return fmt.Errorf("%s: %w; if it is a setting of the plugin, put config before it", field, err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", field, err)
		}
	}
	patch, err := patchSetting(o, a.Fields...)
	if err != nil {
		return err
	}
	return s.merge(o, patch, fmt.Sprintf("set %s on %s", strings.Join(a.Fields, " "), cluster.KeyOf(o)))
}

// patchSetting returns the merge patch that makes assignments to o.
func patchSetting(o cluster.Object, fields ...string) ([]byte, error) {
	before, err := cluster.Marshal(o)
	if err != nil {
		return nil, err
	}
	var tree any
	if err := json.Unmarshal(before, &tree); err != nil {
		return nil, err
	}
	for _, field := range fields {
		name, written, _ := strings.Cut(field, "=")
		path := pathOf(cluster.KindOf(o), name)
		var value any
		if written != "null" && slices.Contains(stringMaps, path[max(len(path)-2, 0)]) {
			value = written
		} else if err := yaml.Unmarshal([]byte(written), &value); err != nil || written == "" {
			return nil, errors.New("give a value in YAML, or null to remove the field")
		}
		if tree, err = assign(tree, path, value); err != nil {
			return nil, err
		}
	}
	after, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.CreateMergePatch(before, after)
	if string(patch) == "{}" {
		return nil, fmt.Errorf("that is so already on %s", cluster.KeyOf(o))
	}
	return patch, err
}

// pathOf splits a field's name, and begins it with the part of the object that it is in.
func pathOf(kind cluster.Kind, name string) (path []string) {
	for more := true; more; {
		var part string
		part, name, more = strings.Cut(name, ".")
		list, item, indexed := strings.Cut(part, "[")
		if path = append(path, list); indexed {
			path = append(path, strings.TrimSuffix(item, "]"))
		}
		if more && (slices.Contains(stringMaps, part) || slices.Contains(amountMaps, part)) {
			path, more = append(path, name), false
		}
	}
	switch first := path[0]; {
	case first == "spec", first == "status", first == "metadata", kind == cluster.KindPriorityClass && first == "value":
		return path
	case first == "labels", first == "annotations":
		return slices.Insert(path, 0, "metadata")
	case kind == cluster.KindNode && (first == "allocatable" || first == "capacity"):
		return slices.Insert(path, 0, "status")
	}
	return slices.Insert(path, 0, "spec")
}

// assign returns tree with a value at path. An item of a list goes by its name or its index.
func assign(tree any, path []string, value any) (_ any, err error) {
	if len(path) == 0 {
		return value, nil
	}
	switch node := tree.(type) {
	case nil:
		return assign(map[string]any{}, path, value)
	case map[string]any:
		if node[path[0]], err = assign(node[path[0]], path[1:], value); node[path[0]] == nil {
			delete(node, path[0])
		}
		return node, err
	case []any:
		at := slices.IndexFunc(node, func(item any) bool {
			members, _ := item.(map[string]any)
			return members["name"] == path[0]
		})
		if index, err := strconv.Atoi(path[0]); at < 0 && err == nil {
			at = index
		}
		if at < 0 || at >= len(node) {
			return nil, fmt.Errorf("the list has no item %q; give an item's name, or its index from 0", path[0])
		}
		if node[at], err = assign(node[at], path[1:], value); node[at] == nil {
			node = slices.Delete(node, at, at+1)
		}
		return node, err
	}
	return nil, fmt.Errorf("%v has no field %q", tree, path[0])
}
