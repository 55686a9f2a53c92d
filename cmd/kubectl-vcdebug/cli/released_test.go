package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Scripts rely on the keys of JSON output, so those that a release printed stay.
// The lists were written by that release, and -update leaves them alone.
func TestReleasedJSONKeysStay(t *testing.T) {
	params := scriptParams(t, "testdata/released")
	params.Cmds["haskeys"] = hasKeys
	testscript.Run(t, params)
}

// hasKeys is the script command "haskeys FILE": stdout has each path that FILE lists.
func hasKeys(ts *testscript.TestScript, _ bool, args []string) {
	paths := map[string]bool{}
	for decoder := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout"))); decoder.More(); {
		var value any
		ts.Check(decoder.Decode(&value))
		addPaths(paths, "", value)
	}
	for path := range strings.FieldsSeq(ts.ReadFile(args[0])) {
		if !paths[path] {
			ts.Fatalf("the output lacks %s", path)
		}
	}
}

func addPaths(paths map[string]bool, path string, value any) {
	paths[path] = true
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			addPaths(paths, path+"."+key, member)
		}
	case []any:
		for _, item := range value {
			addPaths(paths, path+"[]", item)
		}
	}
}
