package manifest

import (
	"bytes"

	"github.com/vcdebug/vcdebug/cluster/intake"
)

// A member is a key of a JSON object, with its value's text.
type member struct {
	key, value []byte
}

// membersOf splits a JSON object, which must be valid, without decoding it.
func membersOf(object []byte) []member {
	members := make([]member, 0, 8)
	rest := bytes.TrimLeft(object[len("{"):], " \t\r\n")
	for rest[0] == '"' {
		key := rest[:valueEnd(rest)]
		rest = bytes.TrimLeft(rest[len(key):], ": \t\r\n")
		value := rest[:valueEnd(rest)]
		rest = bytes.TrimLeft(rest[len(value):], ", \t\r\n")
		members = append(members, member{key[1 : len(key)-1], value})
	}
	return members
}

// valueEnd returns the length of the valid JSON value that text starts with.
func valueEnd(text []byte) int {
	if text[0] != '"' && text[0] != '{' && text[0] != '[' {
		return bytes.IndexAny(text, ",}] \t\r\n")
	}
	for i, depth := 0, 0; ; i++ {
		switch text[i] {
		case '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
}

// hasWildNumber reports whether text may hold a number with so long an
// exponent, or so many digits, that parsing it as a quantity would take hours.
func hasWildNumber(text []byte) bool {
	digit := func(i int) bool { return i < len(text) && ('0' <= text[i] && text[i] <= '9' || text[i] == '.') }
	for i := 0; i < len(text); i++ {
		if !digit(i) {
			continue
		}
		start := i
		for digit(i) {
			i++
		}
		if i-start > intake.MaxDigits {
			return true
		}
		if i == len(text) || text[i]|0x20 != 'e' || start > 0 && 'a' <= text[start-1] && text[start-1] <= 'z' {
			continue
		}
		exponent := bytes.TrimLeft(text[i+1:], "+-")
		after := bytes.TrimLeft(exponent, "0123456789")
		// A UID goes on with a letter or a dash, or has one before its last group.
		inUID := start > 1 && text[start-1] == '-' && text[start-2] >= '0' && text[start-2] != ':'
		if len(exponent)-len(after) > intake.MaxExponentDigits && !inUID && len(after) > 0 && bytes.IndexByte([]byte("\",} \t\r\n"), after[0]) >= 0 {
			return true
		}
	}
	return false
}
