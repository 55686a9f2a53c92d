package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Warning returns a warning about one part of a configuration.
func Warning(code trace.Code, subject, format string, args ...any) trace.Warning {
	return trace.Warning{Code: code, Subject: subject, Message: fmt.Sprintf(format, args...)}
}

func (c *Config) warn(code trace.Code, subject, format string, args ...any) {
	c.Warnings = append(c.Warnings, Warning(code, subject, format, args...))
}

func (c *Config) warnOfKeys(place string, unknown map[string]any, known ...string) {
	for _, key := range slices.Sorted(maps.Keys(unknown)) {
		c.warnOfKey(place, key, known)
	}
}

func (c *Config) warnOfKey(place, key string, known []string) {
	c.warn(trace.CodeConfiguration, key, "%s has the unknown key %q, which Volcano ignores%s", place, key, Hint(key, known))
}

// Hint returns the clause that suggests a known name near a wrong one, if there is any.
func Hint(wrong string, known []string) string {
	if near := text.Near(wrong, known); len(near) > 0 {
		return fmt.Sprintf("; did you mean %q?", near[0])
	}
	return ""
}
