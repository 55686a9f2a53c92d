package cluster

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/sets"
)

// The tokens of JavaScript, as far as they tell a comment from a literal. No
// parser is used, since a script is only ever parsed in its sandbox, and one
// that does not parse has comments too.
var (
	scriptToken = regexp.MustCompile(`^(?s:(?://|#!)[^\r\n\x{2028}\x{2029}]*|/\*.*?(?:\*/|$)|` +
		`"(?:\\\r\n|\\.|[^"\\\n])*"?|'(?:\\\r\n|\\.|[^'\\\n])*'?|[\pL\pN_$]+|\+\+|--|.)`)
	regexpLiteral = regexp.MustCompile(`^/(?:\\.|\[(?:\\.|[^\]\\\n])*\]?|[^/\\\n\[])+/?`)
	// templateText runs from a backquote or a closing brace to the next, or to an expression.
	templateText = regexp.MustCompile("^(?s:.(?:\\\\.|[^\\\\])*?(?:`|\\$\\{|\\\\?$))")
	endsOperand  = regexp.MustCompile("(?:[\\pL\\pN_$\"'`)\\]]|\\+\\+|--|./)$")

	beforeOperand   = sets.New(strings.Fields("return typeof instanceof in of new delete void throw case do else yield await")...)
	beforeCondition = sets.New("if", "while", "for", "with")
)

// withoutComments blanks a script's comments. The rest keeps its lines and
// columns, so that errors read the same.
func withoutComments(script string) string {
	var out strings.Builder
	var s scriptScanner
	for script != "" {
		token := s.next(script)
		script = script[len(token):]
		if !isComment(token) {
			out.WriteString(token)
			continue
		}
		body, closed := token[2:], false
		if token[1] == '*' {
			body, closed = strings.CutSuffix(body, "*/")
		}
		out.WriteString(token[:2])
		for i, r := range body {
			if strings.ContainsRune("\r\n\u2028\u2029", r) {
				out.WriteRune(r)
			} else {
				_, size := utf8.DecodeRuneInString(body[i:])
				out.WriteString("    "[:size])
			}
		}
		if closed {
			out.WriteString("*/")
		}
	}
	return out.String()
}

func isComment(token string) bool {
	return strings.HasPrefix(token, "//") || strings.HasPrefix(token, "/*") || strings.HasPrefix(token, "#!")
}

type scriptScanner struct {
	// last is the token before, spaces and comments aside.
	last string
	// divides is set where a slash is an operator, and starts no regular expression.
	divides bool
	// open holds the brackets that are not yet closed: "(", "if(", "{" or "${".
	open []string
}

func (s *scriptScanner) next(script string) string {
	token := scriptToken.FindString(script)
	if isComment(token) || strings.TrimSpace(token) == "" {
		return token
	}
	closed := ""
	if last := len(s.open) - 1; last >= 0 && (token == ")" || token == "}") {
		closed, s.open = s.open[last], s.open[:last]
	}
	switch {
	case token == "/" && !s.divides:
		token = cmp.Or(regexpLiteral.FindString(script), token)
	case token == "`" || closed == "${":
		token = templateText.FindString(script)
		if strings.HasSuffix(token, "${") {
			s.open = append(s.open, "${")
		}
	case token == "(" && beforeCondition.Has(s.last):
		s.open = append(s.open, "if(")
	case token == "(" || token == "{":
		s.open = append(s.open, token)
	}
	if s.last == "." {
		s.last, s.divides = "property", true
	} else {
		s.last, s.divides = token, endsOperand.MatchString(token) && !beforeOperand.Has(token) && closed != "if("
	}
	return token
}
