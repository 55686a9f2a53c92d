package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	utilversion "k8s.io/apimachinery/pkg/util/version"
)

const (
	plugin    = "kubectl-vcdebug"
	daemon    = "vcdebug-scheduler"
	completer = "kubectl_complete-vcdebug"
)

type platform struct{ os, arch string }

func (p platform) executable(program string) string {
	if p.os == "windows" {
		return program + ".exe"
	}
	return program
}

type toolchain interface {
	compile(program, version string, p platform) ([]byte, error)
	// licences returns those of the modules that are linked into a program.
	licences(program string, p platform) ([]byte, error)
}

type release struct {
	toolchain
	// root holds the files that every archive gets.
	root                  fs.FS
	version, dir, baseURL string
	progress              io.Writer
}

// An artifact is an archive that has been written.
type artifact struct {
	platform
	program, name, sha256 string
}

var notInAVersion = regexp.MustCompile(`[^0-9A-Za-z-]+`)

// semantic returns what git describe printed in the form that krew demands.
func semantic(described string) string {
	if _, err := utilversion.ParseSemantic(described); err == nil {
		return "v" + strings.TrimPrefix(described, "v")
	}
	if described == "" {
		return "v0.0.0-devel"
	}
	// With the letter, a commit such as 0123456 is no number with a leading zero.
	return "v0.0.0-g" + notInAVersion.ReplaceAllString(described, "-")
}

func (r release) write(platforms []string) error {
	var wanted []artifact
	for _, pair := range platforms {
		system, arch, found := strings.Cut(pair, "/")
		if !found || notInAVersion.MatchString(system+arch) {
			return fmt.Errorf("%q is not a platform such as linux/amd64", pair)
		}
		wanted = append(wanted, artifact{platform: platform{system, arch}, program: plugin})
		if system == "linux" {
			wanted = append(wanted, artifact{platform: platform{system, arch}, program: daemon})
		}
	}
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for i := range wanted {
		a := &wanted[i]
		if err := r.pack(a); err != nil {
			return fmt.Errorf("%s for %s/%s: %w", a.program, a.os, a.arch, err)
		}
		fmt.Fprintf(&checksums, "%s  %s\n", a.sha256, a.name)
	}
	if err := r.save("checksums.txt", checksums.Bytes()); err != nil {
		return err
	}
	manifest, err := r.krewManifest(wanted)
	if err != nil {
		return err
	}
	return r.save(krewName+".yaml", manifest)
}

// pack writes a's archive, and fills in its name and checksum.
func (r release) pack(a *artifact) error {
	files, err := r.contents(a)
	if err != nil {
		return err
	}
	write, extension := writeTar, "tar.gz"
	if a.os == "windows" {
		write, extension = writeZip, "zip"
	}
	var archive bytes.Buffer
	if err := write(&archive, files); err != nil {
		return err
	}
	a.name = fmt.Sprintf("%s_%s_%s_%s.%s", a.program, r.version, a.os, a.arch, extension)
	a.sha256 = fmt.Sprintf("%x", sha256.Sum256(archive.Bytes()))
	return r.save(a.name, archive.Bytes())
}

func (r release) contents(a *artifact) ([]file, error) {
	binary, err := r.compile(a.program, r.version, a.platform)
	if err != nil {
		return nil, err
	}
	others, err := r.licences(a.program, a.platform)
	if err != nil {
		return nil, err
	}
	own, err := fs.ReadFile(r.root, "LICENSE")
	if err != nil {
		return nil, err
	}
	files := []file{{a.executable(a.program), 0o755, binary}, {"LICENSE", 0o644, own}, {"THIRD_PARTY_LICENSES", 0o644, others}}
	if a.program == plugin {
		files = append(files, completionScript(a.platform))
	}
	return files, nil
}

// completionScript answers kubectl's requests for completions. A link to the
// plugin would do too, but krew unpacks none.
func completionScript(p platform) file {
	if p.os == "windows" {
		return file{completer + ".cmd", 0o755, []byte("@" + plugin + " __complete %*\r\n")}
	}
	return file{completer, 0o755, []byte("#!/bin/sh\nexec " + plugin + " __complete \"$@\"\n")}
}

func (r release) save(name string, content []byte) error {
	path := filepath.Join(r.dir, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	fmt.Fprintln(r.progress, path)
	return nil
}
