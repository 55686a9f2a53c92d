package daemon

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// configuration is the last good content of the configuration file.
type configuration struct {
	path            string
	allowUnmodelled bool

	text   string
	parsed *scheduler.Config
	// seen is what the file last held, good or not.
	seen string
	// refusal says why that is not in force, if it is not.
	refusal error
}

// loadConfiguration starts, as Volcano does, with the built-in configuration
// if the file is refused. One that Volcano would accept is never passed over.
func loadConfiguration(o *Options) (*configuration, error) {
	c := &configuration{path: o.setup.ConfigFile, allowUnmodelled: o.allowUnmodelled}
	if err := c.adopt(scheduler.BuiltinConfig); err != nil {
		return nil, err
	}
	if c.path == "" && o.requireConfig {
		return nil, errors.New("--disable-default-scheduler-config requires --scheduler-conf")
	}
	c.reload()
	if c.refusal != nil && (o.requireConfig || errors.As(c.refusal, new(notModelledError))) {
		return nil, fmt.Errorf("%s: %w", c.path, c.refusal)
	}
	return c, nil
}

// reload reports whether the file has changed, for better or worse. Reading
// it each time costs little, and sees the link swaps of a mounted ConfigMap.
func (c *configuration) reload() bool {
	if c.path == "" {
		return false
	}
	content, err := os.ReadFile(c.path)
	seen := "read: " + string(content)
	if err != nil {
		seen = err.Error()
	}
	if seen == c.seen {
		return false
	}
	if err == nil {
		err = c.adopt(string(content))
	}
	c.seen, c.refusal = seen, err
	return true
}

func (c *configuration) adopt(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("the file is empty")
	}
	parsed, err := scheduler.ParseConfig(text)
	if err != nil {
		return err
	}
	var unmodelled notModelledError
	for _, warning := range parsed.Warnings {
		if warning.Code == trace.CodeNotModelled {
			unmodelled = append(unmodelled, warning.Subject)
		}
	}
	if len(unmodelled) > 0 && !c.allowUnmodelled {
		return unmodelled
	}
	c.text, c.parsed = text, parsed
	return nil
}

// String says which configuration is in force, and why.
func (c *configuration) String() string {
	inForce := "the last good one"
	if c.text == scheduler.BuiltinConfig {
		inForce = "the built-in one"
	}
	actions := strings.Join(c.parsed.Actions, ", ")
	switch {
	case c.refusal != nil:
		return fmt.Sprintf("the configuration in %s was refused (%v), so %s stays in force", c.path, c.refusal, inForce)
	case c.path == "":
		return "the built-in configuration is in force: " + actions
	}
	return "loaded the configuration: " + actions
}
