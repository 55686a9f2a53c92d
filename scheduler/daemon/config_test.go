package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vcdebug/vcdebug/scheduler"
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
	shorter, _, _ := strings.Cut(scheduler.HelmConfig, "  - name: binpack")
	swapIn("a", scheduler.HelmConfig)
	swapIn("b", "actions: [")
	swapIn("a", shorter)
	if c.refusal != nil || c.text != shorter || shorter == scheduler.HelmConfig {
		t.Errorf("%s:\n%s", c, c.text)
	}
}
