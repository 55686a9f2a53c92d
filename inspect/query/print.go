package query

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/vcdebug/vcdebug/internal/text"
)

const (
	unknownWord = "unknown"
	noLimitWord = "unlimited"
)

// Line writes the value for people, on one line of at most about width bytes.
// It reports whether that is all of it.
func (v Value) Line(width int) (line string, whole bool) {
	if v.kind == scalarValue && v.inUnits() != "" && !v.unlimited() {
		return v.Text() + " (" + v.inUnits() + ")", true
	}
	var out strings.Builder
	if v.flow(&out, width); out.Len() > width {
		return strings.ToValidUTF8(out.String()[:width], "") + "…", false
	}
	if v.note == partlyKeptNote {
		out.WriteString(text.InBrackets(v.note))
	}
	return out.String(), !v.open && out.Len() <= width
}

// brief is a short Line, with an amount only in its units.
func (v Value) brief() string {
	const width = 60
	line, _ := v.Line(width)
	return cmp.Or(v.inUnits(), line)
}

func (v Value) flow(out *strings.Builder, width int) {
	switch word, isText := v.scalar.(string); {
	case isText:
		out.WriteString(strconv.Quote(word))
	case v.inUnits() != "":
		out.WriteString(v.inUnits())
	case !v.Compound():
		out.WriteString(v.Text())
	default:
		brackets := map[valueKind]string{listValue: "[]", mappingValue: "{}"}[v.kind]
		out.WriteByte(brackets[0])
		for i := 0; i < len(v.items) && out.Len() <= width; i++ {
			if i > 0 {
				out.WriteString(", ")
			}
			if v.kind == mappingValue {
				out.WriteString(text.Safe(v.keys[i]) + ": ")
			}
			v.items[i].flow(out, width)
		}
		out.WriteByte(brackets[1])
	}
}

// Compound reports whether the value is a list or a mapping.
func (v Value) Compound() bool { return v.kind == listValue || v.kind == mappingValue }

// Text writes a value that is not compound for a script: exactly, and without quotes.
func (v Value) Text() string {
	switch number, isNumber := v.scalar.(float64); {
	case v.kind == unknownValue:
		return unknownWord
	case v.kind == absentValue:
		return "absent"
	case v.scalar == nil:
		return "null"
	case v.unlimited():
		return noLimitWord
	case isNumber:
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(v.scalar)
}

func (v Value) unlimited() bool {
	number, _ := v.scalar.(float64)
	return math.IsInf(number, 1)
}

// finite is false for a number that neither JSON nor kubectl's YAML has.
func (v Value) finite() bool {
	number, _ := v.scalar.(float64)
	return !math.IsInf(number, 0) && !math.IsNaN(number)
}

// inUnits returns an amount as Kubernetes writes it, if that is another way.
func (v Value) inUnits() string {
	if number, isNumber := v.scalar.(float64); isNumber && v.resource != "" && text.Amount(v.resource, number) != v.Text() {
		return text.Amount(v.resource, number)
	}
	return ""
}

// Cut returns as many of the first items as have about that many values in all, with a note if that is not all of them.
func (v Value) Cut(values int) Value {
	for i, item := range v.items {
		if values -= item.size(); values < 0 && i > 0 {
			v.note = fmt.Sprintf("the first %d of %d", i, len(v.items))
			v.items = v.items[:i]
			break
		}
	}
	return v
}

func (v Value) size() int {
	size := 1
	for _, item := range v.items {
		size += item.size()
	}
	return size
}

// MarshalJSON keeps the order of keys. What is unknown is "unknown", and no limit is null.
func (v Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

func (v Value) appendJSON(out []byte) []byte {
	encode := func(scalar any) {
		encoded, _ := json.Marshal(scalar) // It is a finite number, a bool, a string or nil.
		out = append(out, encoded...)
	}
	switch {
	case v.kind == unknownValue:
		encode(unknownWord)
	case !v.finite():
		encode(nil)
	case !v.Compound():
		encode(v.scalar)
	default:
		brackets := map[valueKind]string{listValue: "[]", mappingValue: "{}"}[v.kind]
		out = append(out, brackets[0])
		for i, item := range v.items {
			if i > 0 {
				out = append(out, ',')
			}
			if v.kind == mappingValue {
				encode(v.keys[i])
				out = append(out, ':')
			}
			out = item.appendJSON(out)
		}
		out = append(out, brackets[1])
	}
	return out
}

// YAML writes the same data as JSON, with comments that give units and say
// what is unknown. Nothing in it is an escape sequence to a terminal.
func (v Value) YAML() string {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	node := v.node()
	if v.Compound() && len(v.items) > 0 {
		node.HeadComment, node.LineComment = node.LineComment, ""
	}
	if err := encoder.Encode(node); err != nil {
		return "# " + text.Safe(err.Error()) + "\n"
	}
	return text.SafeLines(out.String())
}

func (v Value) node() *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: v.Text(), LineComment: text.Safe(v.note) + v.inUnits()}
	switch word, isText := v.scalar.(string); {
	case isText:
		return textNode(word)
	case !v.finite():
		node.Value, node.LineComment = "null", v.Text()
	case v.kind == absentValue:
		node.Value = "null"
	case v.kind == listValue:
		node.Kind, node.Value = yaml.SequenceNode, ""
	case v.kind == mappingValue:
		node.Kind, node.Value = yaml.MappingNode, ""
	}
	for i, item := range v.items {
		value := item.node()
		if v.kind == mappingValue {
			key := textNode(v.keys[i])
			if len(item.items) > 0 {
				key.LineComment, value.LineComment = value.LineComment, ""
			}
			node.Content = append(node.Content, key)
		}
		node.Content = append(node.Content, value)
	}
	return node
}

// oldBools are booleans to YAML 1.1, which kubectl reads.
var oldBools = []string{"y", "n", "yes", "no", "on", "off"}

func textNode(word string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(word, "\uFFFD")}
	if text.SafeLines(word) != word || slices.Contains(oldBools, strings.ToLower(word)) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
