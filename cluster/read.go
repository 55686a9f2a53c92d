package cluster

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// Reader reads a cluster from manifests, kubectl's output or a snapshot. The
// zero value is ready to use.
type Reader struct {
	// Stdin is what the path "-" reads; nil means [os.Stdin].
	Stdin io.Reader
	// FS holds the paths; nil means the operating system's files.
	FS fs.FS
	// Namespace is given to namespaced objects that name none; empty means "default".
	Namespace string
	// ManifestNamespace, if set, replaces it when the files turn out to be [Origin.Manifests].
	ManifestNamespace func() string
	// Kinds describes workloads besides the built-in ones.
	Kinds custom.Descriptions
}

// Read is [Reader.Read] for the operating system's files.
func Read(paths ...string) (Input, Origin, error) { return Reader{}.Read(paths...) }

// ReadFS is [Reader.Read] for the files of fsys.
func ReadFS(fsys fs.FS, paths ...string) (Input, Origin, error) {
	return Reader{FS: fsys}.Read(paths...)
}

// Parse is [Reader.Read] for the content of one file, which messages call by name.
func Parse(name string, data []byte) (Input, Origin, error) {
	l := newLoader(name, metav1.NamespaceDefault)
	if err := l.load(name, bytes.NewReader(data)); err != nil {
		return Input{}, Origin{}, err
	}
	return l.finish()
}

// Read returns the input that files, folders and, for "-", standard input hold
// together. [HandWritten] objects get their defaults, and of two objects with
// one key the later stays. Input.Now comes from the files alone.
// An error names the file, the line, the object and the field.
func (r Reader) Read(paths ...string) (Input, Origin, error) {
	r.FS = cmp.Or[fs.FS](r.FS, osFS{})
	l := newLoader(strings.Join(lists.Map(paths, displayName), ", "), cmp.Or(r.Namespace, metav1.NamespaceDefault))
	l.manifestNamespace, l.decoder.kinds = r.ManifestNamespace, r.Kinds
	for _, p := range paths {
		if err := r.load(l, p); err != nil {
			return Input{}, Origin{}, err
		}
	}
	return l.finish()
}

func displayName(p string) string {
	if p == "-" {
		return "standard input"
	}
	return p
}

func (r Reader) load(l *loader, name string) error {
	if name == "-" {
		return l.load(displayName(name), cmp.Or[io.Reader](r.Stdin, os.Stdin))
	}
	file, err := r.FS.Open(name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return r.loadFolder(l, name)
	}
	return l.load(name, file)
}

// osFS takes any path, whereas [os.DirFS] refuses those that leave its folder.
type osFS struct{}

func (osFS) Open(name string) (fs.File, error) { return os.Open(name) }

// loadFolder reads the manifests in a folder and below, in order of name.
func (r Reader) loadFolder(l *loader, folder string) error {
	entries, err := fs.ReadDir(r.FS, folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && (entry.IsDir() || isManifest(name)) {
			if err := r.load(l, path.Join(folder, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl"}, path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")))
}
