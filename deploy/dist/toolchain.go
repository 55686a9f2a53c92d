package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const module = "github.com/vcdebug/vcdebug"

// goToolchain builds with the go command.
type goToolchain struct{}

func (goToolchain) run(p platform, args ...string) ([]byte, error) {
	command := exec.Command("go", args...)
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return output, nil
}

func (g goToolchain) compile(program, version string, p platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	linker := "-X " + module + "/internal/version.release=" + version
	// The scheduler keeps its symbols, for Delve.
	if program == plugin {
		linker += " -s -w"
	}
	binary := filepath.Join(dir, program)
	if _, err := g.run(p, "build", "-trimpath", "-ldflags", linker, "-o", binary, module+"/cmd/"+program); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

func (g goToolchain) licences(program string, p platform) ([]byte, error) {
	const format = `{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}{{"\t"}}{{.Dir}}{{"\n"}}{{end}}{{end}}`
	listed, err := g.run(p, "list", "-deps", "-f", format, module+"/cmd/"+program)
	if err != nil {
		return nil, err
	}
	goRoot, err := g.run(p, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	var all bytes.Buffer
	for _, line := range slices.Compact(slices.Sorted(strings.Lines("Go\t" + string(goRoot) + string(listed)))) {
		name, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if err := appendLicences(&all, name, dir); err != nil {
			return nil, err
		}
	}
	return all.Bytes(), nil
}

var licenceFile = regexp.MustCompile(`(?i)^(?:licen[cs]e|copying|notice|patents)`)

func appendLicences(to *bytes.Buffer, name, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !licenceFile.MatchString(entry.Name()) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(to, "==== %s: %s ====\n\n%s\n", name, entry.Name(), text)
	}
	return nil
}
