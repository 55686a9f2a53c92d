package sandbox

import (
	"strings"

	"github.com/dop251/goja"
)

// A run's output is recorded for every node, so it is kept short.
const (
	maxLines     = 20
	maxLineBytes = 400
	moreOmitted  = "(further output is not kept)"
)

func (r *run) console() *goja.Object {
	console := r.vm.NewObject()
	levels := []struct{ method, prefix string }{{"log", ""}, {"info", ""}, {"debug", ""}, {"warn", "warn: "}, {"error", "error: "}}
	for _, level := range levels {
		// A plain object accepts any property.
		_ = console.Set(level.method, func(call goja.FunctionCall) goja.Value {
			switch kept := len(r.outcome.Console); {
			case kept < maxLines:
				line := clip(level.prefix + r.format(call.Arguments))
				r.outcome.Console = append(r.outcome.Console, line)
			case kept == maxLines:
				r.outcome.Console = append(r.outcome.Console, moreOmitted)
			}
			return goja.Undefined()
		})
	}
	return console
}

// format follows Node's console for %s, %d, %j and %%, and appends the other arguments.
func (r *run) format(args []goja.Value) string {
	var words []string
	if len(args) > 1 && goja.IsString(args[0]) {
		var filled string
		filled, args = r.fill(args[0].String(), args[1:])
		words = append(words, filled)
	}
	for _, arg := range args {
		words = append(words, r.show(arg))
	}
	return strings.Join(words, " ")
}

func (r *run) fill(pattern string, args []goja.Value) (filled string, unused []goja.Value) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(pattern, "%")
		if !found || after == "" {
			return out.String() + pattern, args
		}
		out.WriteString(before)
		switch verb := after[0]; {
		case verb == '%':
			out.WriteByte('%')
		case len(args) == 0 || !strings.ContainsRune("sdj", rune(verb)):
			out.WriteByte('%')
			out.WriteByte(verb)
		case verb == 'd':
			out.WriteString(args[0].ToNumber().String())
			args = args[1:]
		default:
			out.WriteString(r.show(args[0]))
			args = args[1:]
		}
		pattern = after[1:]
	}
}

// show prints data as JSON, which tells more than "[object Object]".
func (r *run) show(value goja.Value) string {
	if object, ok := value.(*goja.Object); ok && (object.ClassName() == "Object" || object.ClassName() == "Array") {
		if encoded, err := object.MarshalJSON(); err == nil {
			return string(encoded)
		}
	}
	return value.String()
}

func clip(line string) string {
	if len(line) > maxLineBytes {
		line = line[:maxLineBytes] + "…"
	}
	return strings.ToValidUTF8(line, "")
}
