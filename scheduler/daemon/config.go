package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/profile"
	"github.com/vcdebug/vcdebug/trace"
)

// settleTime is how long a file must have been left alone to count as written.
// Nothing marks its end, and most of its beginnings are valid.
const settleTime = 2 * time.Second

var errCutShort = errors.New("it was rewritten in place and has only lost its end, as if half written; " +
	"if that is meant, rename a new file over it")

// configuration is the last good content of the configuration file.
type configuration struct {
	path            string
	allowUnmodelled bool

	text   string
	parsed *config.Config
	// file is the one that last held text, until it is replaced: its inode may then be used again.
	file fs.FileInfo
	// refusal says why the file's content is not in force, if it is not.
	refusal error

	// latest is the last reading that differed. It is pending until it settles.
	latest  reading
	pending bool
}

// A reading is what the file held, or why it could not be read.
type reading struct {
	text string
	file fs.FileInfo
	err  error
	// since is the earliest time from which the file is known to have been so.
	since time.Time
}

// loadConfiguration fails if the file is refused. Volcano would go on under
// its built-in configuration, and so drop every rule that the file adds.
func loadConfiguration(ctx context.Context, o *Options) (*configuration, error) {
	c := &configuration{path: o.setup.ConfigFile, allowUnmodelled: o.allowUnmodelled}
	switch {
	case c.path == "" && o.requireConfig:
		return nil, errors.New("--disable-default-scheduler-config requires --scheduler-conf")
	case c.path == "":
		return c, c.adopt(reading{text: profile.Default().BuiltinConfig})
	}
	for !c.reload() {
		if !pause(ctx, settleTime/20) {
			return nil, ctx.Err()
		}
	}
	if c.refusal != nil {
		return nil, fmt.Errorf("--scheduler-conf %s: %w", c.path, c.refusal)
	}
	return c, nil
}

// reload reports whether the file has settled on a change, for better or worse.
// Reading it each time costs little, and sees the link swaps of a mounted ConfigMap.
func (c *configuration) reload() bool {
	if c.path == "" {
		return false
	}
	if now := read(c.path); !now.same(c.latest) {
		c.latest, c.pending = now, true
		if !os.SameFile(now.file, c.file) {
			c.file = nil
		}
	}
	if !c.pending || time.Since(c.latest.since) < settleTime {
		return false
	}
	c.pending, c.refusal = false, c.adopt(c.latest)
	return true
}

func read(path string) reading {
	r := reading{since: time.Now()}
	file, err := os.Open(path)
	if err != nil {
		r.err = err
		return r
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	// Asked afterwards, the time also covers a write during the read.
	r.file, r.err = file.Stat()
	r.text, r.err = string(content), errors.Join(err, r.err)
	if r.err == nil && r.file.ModTime().Before(r.since) {
		r.since = r.file.ModTime()
	}
	return r
}

func (r reading) same(other reading) bool {
	if r.err != nil || other.err != nil {
		return fmt.Sprint(r.err) == fmt.Sprint(other.err)
	}
	return r.text == other.text && os.SameFile(r.file, other.file)
}

func (c *configuration) adopt(r reading) error {
	lost, shortened := strings.CutPrefix(c.text, r.text)
	switch {
	case r.err != nil:
		return r.err
	case strings.TrimSpace(r.text) == "":
		return errors.New("the file is empty")
	case shortened && strings.TrimSpace(lost) != "" && os.SameFile(r.file, c.file):
		return errCutShort
	}
	parsed, err := scheduler.ParseConfig(cluster.Setup{Config: r.text})
	if err != nil {
		return err
	}
	if len(slices.Concat(parsed.Tiers...)) == 0 {
		return errors.New("tiers names no plugin, so no gang, taint or queue would be respected")
	}
	var unmodelled []string
	for _, warning := range parsed.Warnings {
		if warning.Code == trace.CodeNotModelled {
			unmodelled = append(unmodelled, warning.Subject)
		}
	}
	if err := notModelled(unmodelled, c.allowUnmodelled); err != nil {
		return err
	}
	c.text, c.parsed, c.file = r.text, parsed, r.file
	return nil
}

// String says which configuration is in force, and why.
func (c *configuration) String() string {
	actions := strings.Join(c.parsed.Actions, ", ")
	switch {
	case c.refusal != nil:
		return fmt.Sprintf("the configuration in %s was refused (%v), so the last good one stays in force", c.path, c.refusal)
	case c.path == "":
		return "the built-in configuration is in force: " + actions
	}
	return "loaded the configuration: " + actions
}
