package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// errAnchored marks an item that can be parsed only with others of its list.
var errAnchored = errors.New("the item defines or uses an anchor")

func parse(p piece) ([]*Document, error) {
	if p.isJSON {
		source := &yamlSource{lineOffset: p.line - 1, budget: 4 * maxPiece}
		return []*Document{Document{Line: p.line, json: p.text, members: p.members, source: source}.typed()}, nil
	}
	var documents []*Document
	shared := &yamlSource{lineOffset: p.line - 1, budget: min(maxExpansion*len(p.text)+1<<16, 4*maxPiece)}
	for decoder := yaml.NewDecoder(bytes.NewReader(p.text)); ; {
		var node yaml.Node
		err := decoder.Decode(&node)
		switch {
		case errors.Is(err, io.EOF):
			return documents, nil
		case p.isItem && (err != nil && strings.Contains(err.Error(), "unknown anchor") || hasAnchor(&node)):
			return nil, errAnchored
		case err != nil:
			return nil, cmp.Or(p.notJSON, syntaxError(p, err))
		}
		documents = append(documents, yamlDocumentOf(node.Content[0], shared))
	}
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

var (
	yamlError  = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	tightColon = regexp.MustCompile(`^[ -]*\w+:[^\s/]\S*$`)

	// The usual reasons for which YAML does not parse, which its parser words obscurely.
	usualMistakes = []struct {
		pattern *regexp.Regexp
		message string
	}{
		{regexp.MustCompile(`(?m)^[ -]*\t[ \t]*\S`), "a tab is used for indentation; YAML allows only spaces"},
		{regexp.MustCompile(`\x1b\[`), "the text holds terminal colour codes; save it without colour"},
		{regexp.MustCompile(`(?m)^[ -]*(?:\w+:)?\x{A0}`), noBreakSpace},
		{regexp.MustCompile(`\{\{-? *(?:\.[A-Z]|if |include |range |with |end |toYaml )`), unrendered},
		// A line at the margin that is no key, entry, comment or bracket.
		{regexp.MustCompile(`(?m)^(?:[^\s\w#{}[\]"'&!.<-]|\[\w|\w[\w./-]*(?:[^\w./:\n -]| +[^: ]|$))`), pasted},
	}
)

const (
	unrendered      = "this is a template; render it first, as with helm template"
	pasted          = "this line is not part of a manifest; remove shell prompts, code fences, kubectl's messages and other pasted text"
	noBreakSpace    = "a no-break space is used, as web pages do; YAML allows only plain spaces"
	spaceAfterColon = "a space must follow the colon"
)

func syntaxError(p piece, err error) error {
	first, message := len(p.text), ""
	for _, mistake := range usualMistakes {
		if at := mistake.pattern.FindIndex(p.text); at != nil && at[0] < first {
			first, message = at[0], mistake.message
		}
	}
	if message != "" {
		return errorAt(p.line+bytes.Count(p.text[:first], newline), "%s", message)
	}
	parts := yamlError.FindStringSubmatch(err.Error())
	// A password that starts with * reads as an alias, so its line stands for its name.
	if name, found := strings.CutPrefix(parts[2], "unknown anchor '"); found {
		before, _, _ := bytes.Cut(p.text, []byte("*"+strings.TrimSuffix(name, "' referenced")))
		return errorAt(p.line+bytes.Count(before, newline), "not valid YAML: unknown anchor; a value that starts with * needs quotes")
	}
	line, _ := strconv.Atoi(parts[1]) // Without a number, it is the first line.
	before, hint := max(line-1, 0), ""
	switch lines := bytes.SplitN(p.text, newline, before+2); {
	case before < len(lines) && tightColon.Match(lines[before]):
		hint = "; " + spaceAfterColon
	case strings.HasPrefix(parts[2], "mapping values") || strings.HasSuffix(parts[2], "expected key") ||
		strings.Contains(parts[2], "'-' indicator"):
		hint = "; check the indentation here and below"
	}
	return errorAt(p.line+before, "not valid YAML: %s%s", parts[2], hint)
}

// jsonTree returns valid JSON as the nodes that YAML parses to.
func jsonTree(text []byte) *yaml.Node {
	tokens := newTokenizer(bytes.NewBuffer(text))
	open := []*yaml.Node{{}}
	line, counted := 1, int64(0)
	for token, err := tokens.ReadToken(); err == nil; token, err = tokens.ReadToken() {
		line, counted = line+bytes.Count(text[counted:tokens.InputOffset()], newline), tokens.InputOffset()
		if token.Kind() == '}' || token.Kind() == ']' {
			open = open[:len(open)-1]
			continue
		}
		node, parent := nodeOf(token), open[len(open)-1]
		node.Line, parent.Content = line, append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
		}
	}
	return open[0].Content[0]
}

func nodeOf(token jsontext.Token) *yaml.Node {
	switch token.Kind() {
	case '{':
		return &yaml.Node{Kind: yaml.MappingNode}
	case '[':
		return &yaml.Node{Kind: yaml.SequenceNode}
	case '"':
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: token.String()}
	case '0':
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}
	case 't', 'f':
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: token.String()}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
}
