// Package text words what vcdebug prints: amounts, ages, lists and shell
// commands, with a cluster's own strings made harmless.
package text

import (
	"bytes"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Safe returns s as one line that a terminal shows rather than obeys. Line
// breaks and tabs become spaces; other control characters, direction
// overrides and invalid bytes become Go escapes such as \x1b.
func Safe(s string) string { return escape(s, ' ') }

// SafeLines is [Safe] but keeps line breaks.
func SafeLines(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), '\n') }

func escape(s string, newline byte) string {
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\n':
			out.WriteByte(newline)
		case r == '\t':
			out.WriteByte(' ')
		case unsafe(r):
			out.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// SafeJSON escapes the control characters that encoding/json lets through.
// The value stays the same.
func SafeJSON(encoded []byte) []byte {
	var out []byte
	for {
		at := bytes.IndexFunc(encoded, func(r rune) bool { return r > ' ' && unsafe(r) })
		if at < 0 {
			return append(out, encoded...)
		}
		r, size := utf8.DecodeRune(encoded[at:])
		out = fmt.Appendf(append(out, encoded[:at]...), `\u%04x`, r)
		encoded = encoded[at+size:]
	}
}

// Server returns the scheme and host of a URL, or "" if it has no host. Its
// user, path and query can each be a credential. A bare host means http.
func Server(address string) string {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

var userInfo = regexp.MustCompile(`^(\w+://)?[^/]*@`)

// WithoutUser returns an address less its user and password. Unlike [Server] it
// keeps the path, by which a proxy tells API servers apart.
func WithoutUser(address string) string { return userInfo.ReplaceAllString(address, "$1") }
