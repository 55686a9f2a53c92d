package narrate

import (
	"fmt"
	"strings"

	"github.com/vcdebug/vcdebug/trace"
)

// Compared lists a shadow's verdicts: always those agreed and differed, and the others if there are any.
func Compared(c trace.Compared) string {
	if c.OnlyDiffered() {
		return fmt.Sprint(c.Differed, " differed; how many agreed is not known, as the trace kept only differences")
	}
	counts := []string{fmt.Sprint(c.Agreed, " agreed"), fmt.Sprint(c.Differed, " differed")}
	for i, n := range [...]int32{c.Tied, c.Chance, c.Unjudged} {
		if n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", [...]string{"tied", "by chance", "unjudged"}[i]))
		}
	}
	if c.Partial {
		return strings.Join(counts, ", ") + "; part of the trace kept only differences"
	}
	return strings.Join(counts, ", ")
}
