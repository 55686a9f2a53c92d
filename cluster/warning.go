package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// Warnings tell a person what happened while an input was read or recorded.
// Programs go by the codes. What bears on an answer is also a [Doubt].
// Copies may share memory, so add to them only through [Warnings.Warn].
type Warnings struct {
	WarningTexts []string `json:"warnings,omitempty"`
	// WarningCodes has the code of each text. Files from before there were codes have none.
	WarningCodes []WarningCode `json:"warningCodes,omitempty"`
}

// WarningCode says what a warning is about. Snapshots and traces store it.
type WarningCode string

// The warnings about files.
const (
	WarnNotAnObject  WarningCode = "NotAnObject"  // A document was skipped.
	WarnUnknownField WarningCode = "UnknownField" // A field was ignored.
	WarnOddValue     WarningCode = "OddValue"     // A value is taken as written, but may be a slip.
	WarnDuplicate    WarningCode = "Duplicate"    // Two objects have one key.
	WarnPaged        WarningCode = "Paged"        // A list is one page of a longer one.
	WarnOneNamespace WarningCode = "OneNamespace" // Every pod is in one namespace.
	WarnMissingKinds WarningCode = "MissingKinds" // The files are plainly less than a cluster.
	WarnDefaults     WarningCode = "Defaults"     // A manifest lacks what the API server would give it.
	WarnUnknownKind  WarningCode = "UnknownKind"  // A custom resource was skipped.
	WarnNoController WarningCode = "NoController" // Nothing here makes the pods of a workload.
	WarnRefused      WarningCode = "Refused"      // The cluster would not take a manifest, so it was left out.
	WarnMore         WarningCode = "More"         // Further warnings are not shown.
)

// The warnings about a cluster and its scheduler.
const (
	WarnUnread        WarningCode = "Unread"        // Something was forbidden, or could not be read.
	WarnMalformed     WarningCode = "Malformed"     // An object could not be decoded.
	WarnOutOfDate     WarningCode = "OutOfDate"     // The present has moved on.
	WarnScheduler     WarningCode = "Scheduler"     // Which scheduler runs, or how it was started.
	WarnConfiguration WarningCode = "Configuration" // Which configuration is in force.
	WarnLoad          WarningCode = "Load"          // The nodes' measured load.
)

// The warnings about a snapshot, a trace or a capture.
const (
	WarnLeftOut     WarningCode = "LeftOut"     // Something was not stored.
	WarnSkipped     WarningCode = "Skipped"     // A later release recorded more than this one reads.
	WarnMixedTraces WarningCode = "MixedTraces" // A folder holds several traces.
	WarnCutShort    WarningCode = "CutShort"    // A session went on unseen.
	WarnDiffers     WarningCode = "Differs"     // A process and the API server disagree.
	WarnNoSuchJob   WarningCode = "NoSuchJob"   // The job to focus on was not there.
)

// Warn adds a warning for each text that is not empty.
func (w *Warnings) Warn(code WarningCode, texts ...string) {
	for _, text := range texts {
		if text != "" {
			*w = JoinWarnings(*w, Warnings{[]string{text}, []WarningCode{code}})
		}
	}
}

// WarningsOf returns the texts that have the code.
func (w Warnings) WarningsOf(code WarningCode) (texts []string) {
	for i, other := range w.codes() {
		if other == code {
			texts = append(texts, w.WarningTexts[i])
		}
	}
	return texts
}

// JoinWarnings returns w followed by later.
func JoinWarnings(w, later Warnings) Warnings {
	return Warnings{slices.Concat(w.WarningTexts, later.WarningTexts), slices.Concat(w.codes(), later.codes())}
}

// WarningsExcept returns the warnings that have another code.
func (w Warnings) WarningsExcept(codes ...WarningCode) Warnings {
	var kept Warnings
	for i, other := range w.codes() {
		if !slices.Contains(codes, other) {
			kept.Warn(other, w.WarningTexts[i])
		}
	}
	return kept
}

// codes has one for each text, whatever a file held.
func (w Warnings) codes() []WarningCode {
	codes := make([]WarningCode, len(w.WarningTexts))
	copy(codes, w.WarningCodes)
	return codes
}

// warnings keeps the first of each topic while files are read, and counts the rest.
type warnings struct {
	first  []*warning
	topics map[string]*warning
}

type warning struct {
	code    WarningCode
	text    string
	repeats int
}

// add records a warning. One without a topic is a topic of its own.
func (w *warnings) add(code WarningCode, topic, text string) {
	topic = cmp.Or(topic, text)
	if first := w.topics[topic]; first == nil {
		w.topics[topic] = &warning{code: code, text: text}
		w.first = append(w.first, w.topics[topic])
	} else if first.text != text {
		first.repeats++
	}
}

func (w *warnings) list() (list Warnings) {
	const most = 20
	for _, first := range lists.First(w.first, most) {
		text := first.text
		if first.repeats > 0 {
			text += fmt.Sprintf(" (and %d more like it)", first.repeats)
		}
		list.Warn(first.code, text)
	}
	if len(w.first) > most {
		list.Warn(WarnMore, fmt.Sprintf("%d more warnings are not shown", len(w.first)-most))
	}
	return list
}
