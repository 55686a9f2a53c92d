package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/vcdebug/vcdebug/fixtures"
)

var blockSamples = []string{
	"a: b\nc:\n- d\n-   e: f\n    g:\n- - h\n  - -i\nj: {}\nk: []\nl: ~\n",
	"- message: 0/4 nodes are\n    available - none  \n    [fit]\n  f:spec:\n    .: {}\n\n    k:{\"a\":1}: null\n",
	"a: 'it''s: #1\n\n  folded'\nb: \"tab\\t\\\n  \\ end\"  \nc: ''\nd: \"null\"\n",
	"a: |\n  one\n\n    two \n   \n\nb:\n  - |-\n    # three\n  - four\n",
}

// outline writes all that the decoder reads of a tree.
func outline(node *yaml.Node) string {
	if isNull(node) && node.Value == "" {
		return "null\n"
	}
	var children []string
	for _, child := range node.Content {
		children = append(children, outline(child))
	}
	return fmt.Sprintf("line %d: kind %d, %q, null %t, merge %t\n%s", node.Line, node.Kind, node.Value, isNull(node), node.Tag == mergeTag, children)
}

// agreesWithLibrary reports whether the block parser took the text on.
func agreesWithLibrary(t *testing.T, text []byte) bool {
	got := parseBlock(text)
	if got == nil {
		return false
	}
	var want yaml.Node
	library := yaml.NewDecoder(bytes.NewReader(text))
	if err := library.Decode(&want); err != nil {
		t.Fatalf("accepted %q, of which the library says: %v", text, err)
	}
	if err := library.Decode(&yaml.Node{}); !errors.Is(err, io.EOF) {
		t.Fatalf("%q holds more than one document: %v", text, err)
	}
	if theirs, ours := outline(want.Content[0]), outline(got); theirs != ours {
		t.Fatalf("%q (-library +ours):\n%s", text, cmp.Diff(theirs, ours))
	}
	return true
}

func TestBlockParserTakesAllThatKubectlWrites(t *testing.T) {
	dump, err := fs.ReadFile(fixtures.FS, fixtures.Dump)
	if err != nil {
		t.Fatal(err)
	}
	_, items, _ := strings.Cut(string(dump), "items:\n- ")
	items, _, _ = strings.Cut(items, "\nkind: List")
	samples := blockSamples
	for item := range strings.SplitSeq(items, "\n- ") {
		samples = append(samples, "- "+item+"\n")
	}
	for _, sample := range samples {
		if !agreesWithLibrary(t, []byte(sample)) {
			t.Errorf("gave up on:\n%s", sample)
		}
	}
}

// Splicing YAML's own pieces into sound documents reaches its corners far
// sooner than changing single bytes does.
func TestBlockParserAgreesWithTheLibraryOrGivesUp(t *testing.T) {
	pieces := strings.Split("\n=\n =\n  =\n    = =- =-=: =:=:\n=:\n  =: |\n  =|=|-=a=b: c\n=null='=''=\"=\\= #=<<=---=...={}=[]=?=,=&a=*a=%=", "=")
	random := rand.New(rand.NewPCG(1, 1))
	taken := 0
	for range 40_000 {
		text := blockSamples[random.IntN(len(blockSamples))]
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + pieces[random.IntN(len(pieces))] + text[min(at+random.IntN(6), len(text)):]
		}
		if agreesWithLibrary(t, []byte(text)) {
			taken++
		}
	}
	if taken < 4000 {
		t.Errorf("only %d documents were compared", taken)
	}
}

func FuzzBlockParser(f *testing.F) {
	for _, sample := range blockSamples {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, text []byte) { agreesWithLibrary(t, text) })
}
