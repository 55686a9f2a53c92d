package cluster

import (
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/vcdebug/vcdebug/internal/lists"
)

//go:embed trim_message_words.txt
var messageWords string

var (
	// vocabulary holds the words in which Kubernetes, Volcano and admission
	// policies report on pods.
	vocabulary = sets.New(strings.Fields(messageWords)...)
	// beforeName holds the words that an object's name follows.
	beforeName = sets.New(strings.Split("pod|pods|node|queue|job|podgroup|podgroups.scheduling.volcano.sh|container|volume|"+
		"claim|class|persistentvolumeclaim|persistentvolumeclaims|persistentvolume|storageclass.storage.k8s.io|priorityclass|"+
		"runtimeclass|resourcequota|serviceaccount|service account|configmap|namespace|deployment|replicaset|statefulset|"+
		"webhook|podsecurity|validatingadmissionpolicy|binding|policy|policies|rule|label|plugin|image|taint|driver|"+
		"provisioner|insufficient|for:|status:|assigned to|reason is|with name", "|")...)
	afterName = sets.New("not found", "is forbidden", "is invalid", "already exists")
	// beforeValue holds the words after which a message goes on to quote a
	// container's settings or its output.
	beforeValue = sets.New(strings.Fields(`arg args argument arguments command env environment exec hook output probe value
		values variable variables`)...)

	objectName = regexp.MustCompile(`^[a-z0-9][a-z0-9.,/-]*(:\d+/[a-z0-9./_-]+)?(:[\w.-]+)?$`)
	// aFigure matches a count, a quantity, or the name of a resource or a label.
	aFigure  = regexp.MustCompile(`^(\d{1,6}([./]\d{1,6})?([KMGTP]i|[mskMGTP%])?|[a-z0-9.-]+\.(io|com|sh|org|ai)/[a-z0-9.-]+)$`)
	aField   = regexp.MustCompile(`^(spec|metadata|requests|limits|securityContext)(\.[a-zA-Z-]+|\[\d+\])+(/[a-z0-9.-]+|=true|=false)?$`)
	anAmount = regexp.MustCompile(`^([a-z][a-zA-Z0-9./-]*=\d[\d.]*([KMGTPE]i|[numkMGTPE]|e\d+)?,?)+$`)

	// quotedStatus finds the API server's words in a status that a controller
	// printed as Go syntax.
	quotedStatus = regexp.MustCompile(`Message:("(?:[^"\\]|\\.)*")`)
)

// TrimMessage returns the message of an event or a status with only what is
// known to be harmless: Kubernetes' own words, figures and the names of
// objects. Anything else may be quoted from a command or an environment, and
// each stretch of it becomes ***.
func TrimMessage(message string) string {
	var kept []term
	var m messageReader
	terms := strings.Fields(UnwrapStatus(message))
	for i, text := range terms {
		t, last := termOf(text), len(kept)-1
		switch {
		case m.knows(t, terms[i+1:]):
			kept = append(kept, t)
		case last >= 0 && kept[last].word == leftOut:
			kept[last].closing = t.closing
		default:
			kept = append(kept, term{t.opening, leftOut, t.closing})
		}
	}
	return strings.Join(lists.Map(kept, func(t term) string { return t.opening + t.word + t.closing }), " ")
}

// UnwrapStatus returns the API server's own words, if a controller has printed
// its whole status, and otherwise the message.
func UnwrapStatus(message string) string {
	if found := quotedStatus.FindStringSubmatch(message); found != nil {
		if inner, err := strconv.Unquote(found[1]); err == nil {
			return inner
		}
	}
	return message
}

// A term is what stands between two spaces: a word in its punctuation.
type term struct{ opening, word, closing string }

func termOf(text string) term {
	rest := strings.TrimLeft(text, "\"'`([{<")
	word := strings.TrimRight(rest, "\"'`)]}>,;:.")
	// The bracket of node(s) or args[1] is part of the word.
	if open := strings.LastIndexAny(word, "([)]"); open >= 0 && strings.ContainsRune("([", rune(word[open])) &&
		strings.IndexAny(rest[len(word):], ")]") == 0 {
		word = rest[:len(word)+1]
	}
	return term{text[:len(text)-len(rest)], word, rest[len(word):]}
}

// messageReader judges each term of a message by those before it.
type messageReader struct {
	// last and lastTwo are in lower case, with the punctuation that ends them.
	last, lastTwo string
	// quoting is set once the message may have turned to somebody's own text,
	// in which a name or a number could be anything.
	quoting bool
}

func (m *messageReader) knows(t term, following []string) (known bool) {
	word := strings.ToLower(t.word)
	switch {
	case vocabulary.Has(word), word == "", aField.MatchString(t.word):
		known = true
	case (m.last == "requested:" || m.last == "used:" || m.last == "limited:") && anAmount.MatchString(t.word):
		known = true
	case m.lastTwo == "exceeded quota:", m.lastTwo == "failed quota:", isAPIError(m.last, t, following):
		known = objectName.MatchString(t.word)
	case m.quoting:
	case beforeName.Has(m.last), beforeName.Has(m.lastTwo):
		known = objectName.MatchString(t.word) || aFigure.MatchString(t.word)
	default:
		known = aFigure.MatchString(t.word)
	}
	m.quoting = m.quoting || !known || MentionsSettings(word)
	if !known {
		word = leftOut
	}
	m.last, m.lastTwo = word+t.closing, m.last+" "+word+t.closing
	return known
}

// MentionsSettings reports whether a message speaks of a container's command,
// environment or output, which it may then go on to quote.
func MentionsSettings(message string) bool {
	words := strings.FieldsFunc(strings.ToLower(message), func(r rune) bool { return !unicode.IsLetter(r) && r != '-' })
	return beforeValue.HasAny(words...)
}

// isAPIError reports whether a term is an object's name in one of the API server's errors.
func isAPIError(kind string, name term, following []string) bool {
	if name.opening != `"` || len(following) < 2 {
		return false
	}
	problem := following[0] + " " + termOf(following[1]).word
	// A secret that is invalid may as well be a password.
	return beforeName.Has(kind) && afterName.Has(problem) || kind == "secret" && problem == "not found"
}
