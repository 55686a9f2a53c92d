package text

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Quote returns arg as one word of a POSIX shell, quoted only if it must be.
// An argument with control characters takes the $'...' form, so that it is
// as safe to print as to paste.
func Quote(arg string) string {
	switch {
	case arg != "" && arg[0] != '=' && !strings.ContainsFunc(arg, special):
		return arg
	case !strings.ContainsFunc(arg, unsafe):
		return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	var out strings.Builder
	for len(arg) > 0 {
		r, size := utf8.DecodeRuneInString(arg)
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\'' || r == '\\':
			out.WriteString(`\` + string(r))
		case unsafe(r):
			for _, b := range []byte(arg[:size]) {
				fmt.Fprintf(&out, `\%03o`, b)
			}
		default:
			out.WriteRune(r)
		}
		arg = arg[size:]
	}
	return "$'" + out.String() + "'"
}

func special(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && !strings.ContainsRune("-_./:=,@%+", r)
}

// Command returns a command line that runs exactly these arguments.
func Command(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = Quote(arg)
	}
	return strings.Join(words, " ")
}
