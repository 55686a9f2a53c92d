package cluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// Reader reads a cluster from manifests, kubectl's output or a snapshot.
type Reader struct {
	// Stdin is what the path "-" reads; nil means [os.Stdin].
	Stdin io.Reader
	// FS holds the paths; nil means the operating system's files.
	FS fs.FS
}

// Read reads files, folders and, for "-", standard input.
func Read(paths ...string) (Input, Origin, error) { return Reader{}.Read(paths...) }

// ReadFS reads files and folders of fsys.
func ReadFS(fsys fs.FS, paths ...string) (Input, Origin, error) {
	return Reader{FS: fsys}.Read(paths...)
}

// Parse reads the content of one file, which messages call by name.
func Parse(name string, data []byte) (Input, Origin, error) {
	in, origin, err := Reader{Stdin: bytes.NewReader(data)}.Read("-")
	origin.Name = name
	return in, origin, err
}

// Read returns the input that the paths hold together.
func (r Reader) Read(paths ...string) (Input, Origin, error) {
	l := loader{origin: Origin{Kind: FromFiles, Name: strings.Join(paths, ", ")}}
	for _, p := range paths {
		if err := r.read(&l, p); err != nil {
			return Input{}, Origin{}, fmt.Errorf("%s: %w", p, err)
		}
	}
	c := New(l.objects...)
	if l.origin.Kind == FromSnapshot {
		l.input.Cluster = c
		return l.input, l.origin, nil
	}
	for _, info := range knownKinds {
		if c.Of(info.Kind).Len() == 0 && !info.Kind.addOn() {
			l.origin.Unread = append(l.origin.Unread, info.Kind)
		}
	}
	d := newDefaults(c)
	d.created = afterAll(c)
	l.origin.HandWritten = true
	for _, o := range l.objects {
		if HandWritten(o) {
			d.apply(o)
		} else {
			l.origin.HandWritten = false
		}
	}
	for _, name := range []string{rootQueue, defaultQueue} {
		if l.origin.HandWritten && c.Queues().Get("", name) == nil {
			l.objects = append(l.objects, impliedQueue(name))
		}
	}
	l.input.Cluster = New(l.objects...)
	for configMap := range l.input.Cluster.ConfigMaps().All() {
		l.input.Setup.Config, l.input.Setup.ConfigMap = configMap.Data[ConfigKey], KeyOf(configMap)
	}
	return l.input, l.origin, nil
}

type loader struct {
	objects []Object
	input   Input
	origin  Origin
}

func (r Reader) read(l *loader, name string) error {
	if name == "-" {
		return l.load(cmp.Or[io.Reader](r.Stdin, os.Stdin))
	}
	readDir, readFile := os.ReadDir, os.ReadFile
	if r.FS != nil {
		readDir = func(name string) ([]fs.DirEntry, error) { return fs.ReadDir(r.FS, name) }
		readFile = func(name string) ([]byte, error) { return fs.ReadFile(r.FS, name) }
	}
	if entries, err := readDir(name); err == nil {
		for _, entry := range entries {
			if ext := path.Ext(entry.Name()); ext == ".yaml" || ext == ".yml" || ext == ".json" {
				err = errors.Join(err, r.read(l, path.Join(name, entry.Name())))
			}
		}
		return err
	}
	data, err := readFile(name)
	if err != nil {
		return err
	}
	return l.load(bytes.NewReader(data))
}

func (l *loader) load(r io.Reader) error {
	decoder := yaml.NewYAMLOrJSONDecoder(r, 4096)
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if len(document) == 0 {
			continue
		}
		var list struct {
			snapshotHeader
			Items []json.RawMessage
		}
		if err := json.Unmarshal(document, &list); err != nil {
			return err
		}
		if list.Kind == snapshotKind {
			l.input, l.origin = list.Input, list.Origin
			l.origin.Kind = FromSnapshot
		}
		if list.Items == nil && list.Kind != "" {
			list.Items = append(list.Items, document)
		}
		for _, item := range list.Items {
			o, err := Unmarshal(item)
			if err != nil {
				return err
			}
			if KindOf(o) != KindConfigMap || bytes.Contains(item, []byte(`"`+ConfigKey+`"`)) {
				l.objects = append(l.objects, o)
			}
		}
	}
}
