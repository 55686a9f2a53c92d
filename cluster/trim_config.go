package cluster

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
)

// leftOut stands for text that was not kept.
const leftOut = "***"

const (
	// trimmedNote ends a configuration from which something was left out.
	trimmedNote = "# Trimmed: comments are left out, and " + leftOut + " stands for a value that no session reads.\n"
	// notYAML stands for a text that is no YAML, and is none itself.
	notYAML = leftOut + " The configuration was not YAML, and is left out.\n"
)

// TrimConfig returns what a session reads of a scheduler's configuration, which
// gives the same decisions. Comments go, and so does every value that is not
// known to be a setting, since it may be a credential. A text from which
// nothing has to go is returned as it is.
func TrimConfig(text string) string {
	body := strings.TrimSuffix(text, trimmedNote)
	root, exact, err := parseConfig(body)
	if err != nil {
		return notYAML
	}
	// The parser does not report every comment, but each starts with this sign.
	t := configTrimmer{cut: !exact || strings.Contains(body, "#")}
	var trimmed strings.Builder
	if root != nil {
		root = configFile(&t, root)
	}
	if !t.cut {
		return text
	}
	if root != nil {
		encoder := yaml.NewEncoder(&trimmed)
		encoder.SetIndent(2)
		encoder.CompactSeqIndent()
		if errors.Join(encoder.Encode(root), encoder.Close()) != nil {
			return notYAML
		}
	}
	return trimmed.String() + trimmedNote
}

// ConfigIsWhole reports whether nothing was left out of a configuration. Any
// other text must not be written over the one in a cluster.
func ConfigIsWhole(text string) bool { return !strings.Contains(text, leftOut) }

// parseConfig returns the first document, or nil for none. It is exact if the
// text holds nothing else.
func parseConfig(text string) (root *yaml.Node, exact bool, err error) {
	// Volcano's parser says what is YAML, and refuses aliases that loop or
	// multiply. Only the newer one keeps each value as it was written.
	var value any
	if err := yamlv2.Unmarshal([]byte(text), &value); err != nil {
		return nil, false, err
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return nil, true, nil
	case err != nil:
		// It looks further ahead, into text that Volcano never reaches.
		return &document, false, document.Encode(value)
	}
	return document.Content[0], utf8.ValidString(text) && errors.Is(decoder.Decode(new(yaml.Node)), io.EOF), nil
}
