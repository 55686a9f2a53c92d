package seek

import (
	"errors"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/trace"
)

// Awaitable refuses terms that no session of another process can meet, if each is
// taken by itself. stockCodes is set for stock Volcano, and has the rules that its capture names.
func (b Breakpoint) Awaitable(stockCodes []trace.Code) error {
	switch {
	case b.differs:
		return errors.New("a capture has no comparisons with Volcano; a shadow's trace has")
	case b.Watched() != nil:
		return errors.New("a watchpoint needs the sessions before, which are not kept; write a condition after if")
	}
	for k := range keyCount {
		if name, possible := b.names[k].is, known(k); name != "" && possible != nil && !slices.ContainsFunc(possible, name.matches) {
			return fmt.Errorf("there is no %s %q%s", k, name, text.DidYouMean(string(name), possible))
		}
	}
	if what := b.unseen(stockCodes); stockCodes != nil && what != "" {
		return fmt.Errorf("a capture of stock Volcano does not record %s", what)
	}
	return nil
}

func (b Breakpoint) unseen(stockCodes []trace.Code) string {
	what, rule := uncaptured(b), b.names[code].is
	if what == "" && rule != "" && !slices.ContainsFunc(stockCodes, func(c trace.Code) bool { return rule.matches(string(c)) }) {
		return "the rule " + string(rule) + " as a step of a session"
	}
	return what
}
