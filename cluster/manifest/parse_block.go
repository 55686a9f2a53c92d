package manifest

import (
	"bytes"

	"go.yaml.in/yaml/v3"
)

// blockParser parses the plain block style that kubectl writes, several times
// as fast as the YAML library. It gives up on anything else, right or wrong,
// and so leaves every subtlety and every error message to the library.
type blockParser struct {
	// fromLine is the text from the current line on, and unread from the next.
	fromLine, unread []byte
	// content is what is left of the current line, without trailing spaces. It
	// starts in the column indent, which is -1 at the end.
	content      []byte
	indent, line int
	// afterBlank is set if blank lines came before the current one.
	afterBlank bool
	gaveUp     bool

	depth int
	// Nodes are allocated in bulk, and open holds the children of those unfinished.
	spare []yaml.Node
	open  []*yaml.Node
}

// parseBlock returns the tree of one document, or nil. Of the tags, it sets
// only those of null and the merge key.
func parseBlock(text []byte) *yaml.Node {
	for _, c := range text {
		if c-' ' > '~'-' ' && c != '\n' {
			return nil
		}
	}
	p := blockParser{unread: text}
	p.advance()
	root := p.collection()
	if p.gaveUp || p.indent >= 0 {
		return nil
	}
	return root
}

// giveUp also ends every loop, as the end of the text would.
func (p *blockParser) giveUp() *yaml.Node {
	p.gaveUp, p.unread, p.content, p.indent = true, nil, nil, -1
	return nil
}

func (p *blockParser) advance() {
	for p.afterBlank = false; len(p.unread) > 0; p.afterBlank = true {
		line, unread, _ := bytes.Cut(p.unread, newline)
		p.fromLine, p.unread = p.unread, unread
		p.line, p.indent = p.line+1, indentOf(line)
		if p.content = bytes.TrimRight(line[p.indent:], " "); len(p.content) == 0 {
			continue
		}
		if p.content[0] == '#' || hasPrefix(line, "---") || hasPrefix(line, "...") {
			p.giveUp()
		}
		return
	}
	p.content, p.indent = nil, -1
}

// take passes over n bytes of the line, and the spaces after them.
func (p *blockParser) take(n int) {
	n += indentOf(p.content[n:])
	p.content, p.indent = p.content[n:], p.indent+n
}

func (p *blockParser) newNode(kind yaml.Kind) *yaml.Node {
	if len(p.spare) == 0 {
		p.spare = make([]yaml.Node, 32)
	}
	node := &p.spare[0]
	p.spare, node.Kind, node.Line = p.spare[1:], kind, p.line
	return node
}

func (p *blockParser) atDash() bool { return hasPrefix(p.content, "- ") || string(p.content) == "-" }

// keyLength returns the length of the plain key that the line starts with, or 0.
func (p *blockParser) keyLength() int {
	const longest = 1000
	n := colonIn(p.content)
	if n <= 0 || n > longest || !startsPlain(p.content) || p.content[n-1] == ' ' || hasComment(p.content[:n]) {
		return 0
	}
	return n
}

// colonIn returns the index of the first colon that would end a key, or -1.
func colonIn(content []byte) int {
	for i, c := range content {
		if c == ':' && (i+1 == len(content) || content[i+1] == ' ') {
			return i
		}
	}
	return -1
}

func hasComment(content []byte) bool { return bytes.Contains(content, []byte(" #")) }

func startsPlain(content []byte) bool {
	if content[0] == '-' {
		return len(content) > 1 && content[1] != ' '
	}
	return bytes.IndexByte([]byte("?:,[]{}#&*!|>'\"%@`"), content[0]) < 0
}

func (p *blockParser) collection() *yaml.Node {
	const deepest = 100
	if p.depth == deepest || p.indent < 0 {
		return p.giveUp()
	}
	node, first, indent := p.newNode(yaml.MappingNode), len(p.open), p.indent
	p.depth++
	if p.atDash() {
		for node.Kind = yaml.SequenceNode; p.indent == indent && p.atDash(); {
			item := p.item()
			p.open = append(p.open, item)
		}
	} else {
		for p.indent == indent {
			key, value := p.entry()
			p.open = append(p.open, key, value)
		}
	}
	p.depth--
	if p.indent > indent {
		return p.giveUp()
	}
	node.Content, p.open = append(node.Content, p.open[first:]...), p.open[:first]
	return node
}

func (p *blockParser) item() *yaml.Node {
	indent := p.indent
	switch p.take(len("-")); {
	case len(p.content) == 0:
		return p.giveUp()
	case p.atDash() || p.keyLength() > 0:
		return p.collection()
	}
	return p.inline(indent)
}

func (p *blockParser) entry() (key, value *yaml.Node) {
	indent, n := p.indent, p.keyLength()
	if n == 0 {
		return nil, p.giveUp()
	}
	key = p.plain(p.content[:n])
	if p.take(n + len(":")); len(p.content) > 0 {
		return key, p.inline(indent)
	}
	if p.advance(); p.indent > indent || p.indent == indent && p.atDash() {
		return key, p.collection()
	}
	value = p.plain(nil)
	value.Line = key.Line
	return key, value
}

func (p *blockParser) plain(value []byte) *yaml.Node {
	node := p.newNode(yaml.ScalarNode)
	switch node.Value = string(value); node.Value {
	case "", "~", "null", "Null", "NULL":
		node.Tag = nullTag
	case "<<":
		node.Tag = mergeTag
	}
	return node
}

// inline parses a value that starts on the line of its key or dash, which is
// in the column parent.
func (p *blockParser) inline(parent int) *yaml.Node {
	var node *yaml.Node
	switch content := p.content; {
	case startsPlain(content):
		return p.folded(parent)
	case string(content) == "{}":
		node = p.newNode(yaml.MappingNode)
	case string(content) == "[]":
		node = p.newNode(yaml.SequenceNode)
	case content[0] == '"' || content[0] == '\'':
		node = p.quoted()
	case string(content) == "|" || string(content) == "|-":
		node = p.literal(parent)
	default:
		return p.giveUp()
	}
	p.advance()
	return node
}

// folded parses a plain scalar, whose further lines each stand for a space.
func (p *blockParser) folded(parent int) *yaml.Node {
	node := p.plain(p.content)
	var further []byte
	for {
		if colonIn(p.content) >= 0 || hasComment(p.content) {
			return p.giveUp()
		}
		if p.advance(); p.indent <= parent {
			break
		}
		if p.afterBlank {
			return p.giveUp()
		}
		further = append(append(further, ' '), p.content...)
	}
	if further != nil {
		node.Value, node.Tag = node.Value+string(further), ""
	}
	return node
}

// quoted parses a quoted scalar. One with an escape or a line break goes to
// the library, alone.
func (p *blockParser) quoted() *yaml.Node {
	node, quote := p.newNode(yaml.ScalarNode), p.content[0]
	if inner := p.content[1:]; len(inner) > 0 && bytes.IndexByte(inner, quote) == len(inner)-1 && bytes.IndexByte(inner, '\\') < 0 {
		node.Value = string(inner[:len(inner)-1])
		return node
	}
	text := p.fromLine[p.indent:]
	end := quotedEnd(text)
	if end < 0 || yaml.Unmarshal(text[:end], &node.Value) != nil {
		return p.giveUp()
	}
	rest, unread, _ := bytes.Cut(text[end:], newline)
	if indentOf(rest) < len(rest) {
		return p.giveUp()
	}
	p.line, p.unread = p.line+bytes.Count(text[:end], newline), unread
	return node
}

// quotedEnd returns the length of the quoted scalar that text starts with, or -1.
func quotedEnd(text []byte) int {
	for i, quote := 1, text[0]; i < len(text); i++ {
		switch {
		case quote == '"' && text[i] == '\\', quote == '\'' && hasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return -1
}

// literal parses the lines under "|" or "|-".
func (p *blockParser) literal(parent int) *yaml.Node {
	node, indent := p.newNode(yaml.ScalarNode), indentOf(p.unread)
	if indent <= parent || hasPrefix(p.unread[indent:], "\n") {
		return p.giveUp()
	}
	var value []byte
	for len(p.unread) > 0 {
		line, unread, ended := bytes.Cut(p.unread, newline)
		if !ended {
			return p.giveUp()
		}
		if spaces := indentOf(line); spaces < indent && spaces < len(line) {
			break
		}
		value = append(append(value, line[min(indent, len(line)):]...), '\n')
		p.line, p.unread = p.line+1, unread
	}
	if node.Value = string(bytes.TrimRight(value, "\n")); string(p.content) == "|" {
		node.Value += "\n"
	}
	return node
}
