package tour

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures/demo"
	"github.com/vcdebug/vcdebug/inspect/source"
)

const (
	// clusterFile is the snapshot of the demo cluster, which is made, not embedded.
	clusterFile = "cluster.json"
	// folder is where the tour's commands expect the files.
	folder = "demo"
)

func content(name string) ([]byte, error) {
	if name != clusterFile {
		return demo.FS.ReadFile(name)
	}
	in, origin, err := demo.Cluster()
	if err != nil {
		return nil, err
	}
	var snapshot bytes.Buffer
	err = cluster.WriteSnapshot(&snapshot, in, origin)
	return snapshot.Bytes(), err
}

// open returns the source that the stop's command would read from saved files.
func (s stop) open() (*source.Source, error) {
	var all []byte
	var paths []string
	for _, name := range s.files {
		data, err := content(name)
		if err != nil {
			return nil, err
		}
		all, paths = append(all, data...), append(paths, path.Join(folder, name))
	}
	in, origin, err := cluster.Parse(strings.Join(paths, ", "), all)
	if err != nil {
		return nil, err
	}
	in.Setup.Behavior = s.behavior
	return source.FromInput(in, origin), nil
}

// Save writes the scenes' files to a folder, and returns their names. It
// writes nothing if that would overwrite a file with other content.
func Save(dir string) ([]string, error) {
	files := map[string][]byte{"busy-node-usage.yaml": nil}
	for _, scene := range scenes {
		for _, stop := range scene.stops {
			for _, name := range stop.files {
				files[name] = nil
			}
		}
	}
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		var err error
		if files[name], err = content(name); err != nil {
			return nil, err
		}
		switch old, err := os.ReadFile(filepath.Join(dir, name)); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case !bytes.Equal(old, files[name]):
			return nil, fmt.Errorf("%s exists with other content; nothing was written", filepath.Join(dir, name))
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), files[name], 0o666); err != nil {
			return nil, err
		}
	}
	return names, nil
}
