package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

// labeller's programs say what they were built as.
type labeller struct{}

func (labeller) compile(program, version string, p platform) ([]byte, error) {
	return fmt.Append(nil, program, " ", version, " ", p.os, "/", p.arch), nil
}

func (labeller) licences(string, platform) ([]byte, error) { return []byte("theirs"), nil }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func written(t *testing.T) fs.FS {
	r := release{
		toolchain: labeller{}, root: fstest.MapFS{"LICENSE": {Data: []byte("ours")}}, progress: io.Discard,
		version: "v1.2.3", dir: filepath.Join(t.TempDir(), "dist"), baseURL: "https://example.com/v1.2.3/",
	}
	if err := r.write(strings.Split(allPlatforms, ",")); err != nil {
		t.Fatal(err)
	}
	return os.DirFS(r.dir)
}

func unpack(name string, archive []byte) fs.FS {
	if path.Ext(name) == ".zip" {
		return must(zip.NewReader(bytes.NewReader(archive), int64(len(archive))))
	}
	files := fstest.MapFS{}
	for entries := tar.NewReader(must(gzip.NewReader(bytes.NewReader(archive)))); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files[must(header, err).Name] = &fstest.MapFile{Mode: header.FileInfo().Mode(), Data: must(io.ReadAll(entries))}
	}
}

func TestKrewManifestLeadsToEachPlatformsPlugin(t *testing.T) {
	dist := written(t)
	var manifest krewPlugin
	must(0, yaml.UnmarshalStrict(must(fs.ReadFile(dist, "vcdebug.yaml")), &manifest))
	var platforms []string
	for _, p := range manifest.Spec.Platforms {
		pair := p.Selector.MatchLabels["os"] + "/" + p.Selector.MatchLabels["arch"]
		platforms = append(platforms, pair)
		name := strings.TrimPrefix(p.URI, "https://example.com/v1.2.3/")
		archive := must(fs.ReadFile(dist, name))
		if sum := fmt.Sprintf("%x", sha256.Sum256(archive)); sum != p.SHA256 {
			t.Errorf("%s has the checksum %s, not %s", name, sum, p.SHA256)
		}
		files := unpack(name, archive)
		if got, want := string(must(fs.ReadFile(files, p.Bin))), "kubectl-vcdebug v1.2.3 "+pair; got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
		if mode := must(fs.Stat(files, p.Bin)).Mode(); mode != 0o755 {
			t.Errorf("%s in %s has the mode %v", p.Bin, name, mode)
		}
		if others := must(fs.Glob(files, "*LICENSE*")); len(others) != 2 || len(must(fs.Glob(files, completer+"*"))) != 1 {
			t.Errorf("%s holds %v", name, must(fs.Glob(files, "*")))
		}
	}
	if got := strings.Join(platforms, ","); got != allPlatforms {
		t.Errorf("the manifest serves %s", got)
	}
}

func TestChecksumsCoverEveryArchiveAndRepeat(t *testing.T) {
	dist := written(t)
	checksums := string(must(fs.ReadFile(dist, "checksums.txt")))
	archives := must(fs.Glob(dist, "*_v1.2.3_*"))
	if len(archives) != 8 {
		t.Errorf("want six plugins and two schedulers, got %v", archives)
	}
	for _, name := range archives {
		if line := fmt.Sprintf("%x  %s\n", sha256.Sum256(must(fs.ReadFile(dist, name))), name); !strings.Contains(checksums, line) {
			t.Errorf("checksums.txt lacks %s", line)
		}
	}
	if diff := cmp.Diff(checksums, string(must(fs.ReadFile(written(t), "checksums.txt")))); diff != "" {
		t.Errorf("a second release differs: %s", diff)
	}
}

func TestVersionsAreSemantic(t *testing.T) {
	for described, want := range map[string]string{
		"v1.2.3": "v1.2.3", "1.2.3": "v1.2.3", "v1.2.3-4-gabc1234-dirty": "v1.2.3-4-gabc1234-dirty",
		"0123456": "v0.0.0-g0123456", "night/ly": "v0.0.0-gnight-ly", "": "v0.0.0-devel",
	} {
		if got := semantic(described); got != want {
			t.Errorf("semantic(%q) = %q, want %q", described, got, want)
		}
	}
}

func TestLicencesOfLinkedModulesAreGathered(t *testing.T) {
	text := string(must(goToolchain{}.licences(plugin, platform{runtime.GOOS, runtime.GOARCH})))
	for _, want := range []string{"==== github.com/spf13/cobra v", "==== sigs.k8s.io/yaml v", "Apache License"} {
		if !strings.Contains(text, want) {
			t.Errorf("the licences lack %q", want)
		}
	}
	if strings.Contains(text, "pgregory.net/rapid") {
		t.Error("a module that only tests use is listed")
	}
}
