package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/scheduler/profile"
)

func TestAShorterFileWithAnOldInodeIsNotHalfWritten(t *testing.T) {
	dir := t.TempDir()
	c := &configuration{path: filepath.Join(dir, "conf")}
	// swapIn links the file into place, so that a name that is used again keeps its inode.
	swapIn := func(name, text string) {
		t.Helper()
		file, next, past := filepath.Join(dir, name), filepath.Join(dir, "next"), time.Now().Add(-time.Hour)
		err := errors.Join(os.WriteFile(file, []byte(text), 0o600), os.Chtimes(file, past, past), os.Link(file, next), os.Rename(next, c.path))
		if err != nil || !c.reload() {
			t.Fatalf("%s was not seen: %v", name, err)
		}
	}
	shorter, _, _ := strings.Cut(profile.Default().HelmConfig, "  - name: binpack")
	swapIn("a", profile.Default().HelmConfig)
	swapIn("b", "actions: [")
	swapIn("a", shorter)
	if c.refusal != nil || c.text != shorter || shorter == profile.Default().HelmConfig {
		t.Errorf("%s:\n%s", c, c.text)
	}
}

// Volcano would schedule under its built-in configuration.
func TestAForksOwnActionStopsTheStart(t *testing.T) {
	var o Options
	o.setup.ConfigFile = filepath.Join(t.TempDir(), "conf")
	config, past := strings.Replace(profile.Default().HelmConfig, "allocate", "allocate, defragment", 1), time.Now().Add(-time.Hour)
	if err := errors.Join(os.WriteFile(o.setup.ConfigFile, []byte(config), 0o600), os.Chtimes(o.setup.ConfigFile, past, past)); err != nil {
		t.Fatal(err)
	}
	if c, err := loadConfiguration(t.Context(), &o); err == nil || !strings.Contains(err.Error(), "defragment") {
		t.Errorf("got %v and %v, want an error that names the action", c, err)
	}
}
