package rerun

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vcdebug/vcdebug/internal/text"
)

// A clause says one thing of one subject, or with no name of the whole.
type clause struct {
	noun, name, what string
	// pods counts those of the subject that what is said of, if it is.
	pods int
	// field puts a colon after the name, and bare leaves the noun out.
	field, bare bool
	// minor marks what only follows from earlier decisions, or comes with every session.
	minor bool
}

func effect(job, what string, pods int) clause {
	return clause{noun: "job", name: job, what: what, pods: pods, field: true, bare: true}
}

// A tally adds up the pods of clauses that are otherwise alike.
type tally struct {
	clauses []clause
	at      map[clause]int
}

func (t *tally) add(c clause) {
	pods := c.pods
	c.pods = 0
	if _, known := t.at[c]; !known {
		if t.at == nil {
			t.at = map[clause]int{}
		}
		t.at[c], t.clauses = len(t.clauses), append(t.clauses, c)
	}
	t.clauses[t.at[c]].pods += pods
}

// together makes one clause of what is said of many subjects, and puts those of one subject side by side.
func together(clauses []clause) (joined []clause) {
	const mostNamed = 2
	type saying struct{ noun, what string }
	subjects, pods := map[saying]int{}, map[saying]int{}
	for _, c := range clauses {
		subjects[saying{c.noun, c.what}]++
		pods[saying{c.noun, c.what}] += c.pods
	}
	place := map[[2]string]int{}
	for _, c := range clauses {
		key := saying{c.noun, c.what}
		switch many := text.Count(subjects[key], c.noun); {
		case subjects[key] == 0:
			continue
		case subjects[key] > mostNamed:
			c.name, c.pods, c.bare, subjects[key] = many, pods[key], true, 0
		}
		place[[2]string{c.noun, c.name}] = cmp.Or(place[[2]string{c.noun, c.name}], len(joined)+1)
		joined = append(joined, c)
	}
	slices.SortStableFunc(joined, func(a, b clause) int { return place[[2]string{a.noun, a.name}] - place[[2]string{b.noun, b.name}] })
	return joined
}

func shorten(clauses []clause, most int) []clause {
	if len(clauses) <= most+1 {
		return clauses
	}
	return append(slices.Clip(clauses[:most]), clause{what: fmt.Sprint(len(clauses)-most, " more")})
}

// sentence joins clauses, and names a subject once for those that follow one another.
func sentence(clauses []clause) string {
	parts := make([]string, len(clauses))
	for i, c := range clauses {
		if parts[i] = c.what; c.pods > 0 {
			parts[i] = text.Count(c.pods, "pod") + " " + c.what
		}
		if c.name == "" || i > 0 && clauses[i-1].noun == c.noun && clauses[i-1].name == c.name {
			continue
		}
		subject := strings.TrimPrefix(c.name, "default/")
		if !c.bare {
			subject = c.noun + " " + subject
		}
		if c.field {
			subject += ":"
		}
		parts[i] = subject + " " + parts[i]
	}
	return strings.Join(parts, "; ")
}
