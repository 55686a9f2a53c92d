package cluster

import (
	"slices"
	"strconv"
	"strings"
)

// WithArgs returns s with the settings found on a scheduler's command line.
// Flags that do not bear on decisions are passed over.
func (s Setup) WithArgs(args []string) Setup {
	// A shell's script arrives as one argument.
	words := strings.Fields(strings.Join(args, " "))
	s.SchedulerNames = orElse(flagValues(words, "scheduler-name"), s.SchedulerNames)
	s.NodeSelector = orElse(splitCommas(flagValues(words, "node-selector")), s.NodeSelector)
	s.IgnoredProvisioners = orElse(splitCommas(flagValues(words, "ignored-provisioners")), s.IgnoredProvisioners)
	for _, queue := range flagValues(words, "default-queue") {
		s.DefaultQueue = queue
	}
	for _, word := range words {
		if value, found := strings.CutPrefix(word, "--priority-class="); found {
			watched, err := strconv.ParseBool(value)
			s.NoPriorityClasses = err == nil && !watched
		}
	}
	return s
}

func flagValues(words []string, name string) []string {
	var values []string
	for i, word := range words {
		if value, found := strings.CutPrefix(word, "--"+name+"="); found {
			values = append(values, strings.Trim(value, `"'`))
		} else if word == "--"+name && i+1 < len(words) {
			values = append(values, strings.Trim(words[i+1], `"'`))
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

func splitCommas(values []string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(r rune) bool { return r == ',' })
}

func orElse(values, fallback []string) []string {
	if len(values) == 0 {
		return fallback
	}
	return values
}
