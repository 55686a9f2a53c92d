package text

import (
	"encoding/json"
	"math"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func expect(t *testing.T, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got, want := pairs[i], pairs[i+1]; got != want {
			t.Errorf("case %d: got %q, want %q", i/2, got, want)
		}
	}
}

func TestSafe(t *testing.T) {
	expect(t,
		Safe("naïve 训练"), "naïve 训练",
		Safe("a\x1b]0;title\a\r\nb\tc"), `a\x1b]0;title\a\r b c`,
		Safe("\u009b31m \u202e \xff"), `\u009b31m \u202e \xff`,
		SafeLines("a\r\nb\x7f"), "a\nb\\x7f")
}

func TestSafeJSONKeepsTheValue(t *testing.T) {
	const value = "a\u009b\u202e\x7f é"
	safe := SafeJSON([]byte(`"` + value + `"` + "\n"))
	var decoded string
	if err := json.Unmarshal(safe, &decoded); err != nil {
		t.Fatal(err)
	}
	expect(t, string(safe), `"a\u009b\u202e\u007f é"`+"\n", decoded, value)
}

func TestUnits(t *testing.T) {
	expect(t,
		Amount("cpu", 0.5), "500m",
		Amount("requests.cpu", 12.125), "12.125",
		Amount("cpu", 100), "100",
		Amount("cpu", -0.25), "-250m",
		Amount("memory", 16<<30), "16Gi",
		Amount("limits.memory", 1536<<20), "1.5Gi",
		Amount("fast.storageclass.storage.k8s.io/requests.storage", 1<<40), "1Ti",
		Amount("memory", 0), "0",
		Amount("nvidia.com/gpu", 8.0/3), "2.67",
		Amount("pods", 2048), "2048",
		Amount("memory", math.Inf(1)), "unlimited",
		Age(-time.Second), "0s",
		Age(3*time.Hour+12*time.Minute+5*time.Second), "3h12m",
		Age(48*time.Hour), "2d")
}

func TestWords(t *testing.T) {
	names := []string{"train", "training-run", "eval", "trail"}
	expect(t,
		Count(1, "pod"), "1 pod",
		Count(0, "fix"), "0 fixes",
		Count(2, "policy"), "2 policies",
		List(names[:3], 0), "train, training-run and eval",
		List(names, 1), "train and 3 more",
		DidYouMean("trian", names), `; did you mean "train"?`,
		DidYouMean("Train", names), `; did you mean "train", "trail" or "training-run"?`,
		DidYouMean("zebra", names), "")
}

func TestAShellReadsQuotedArgumentsBack(t *testing.T) {
	args := []string{"plain/name", "", "two words", `{"a":"it's"}`, "$(echo no) `echo no` * ~", "line\nbreak \\ ' \x1b7", "训练"}
	command := Command(append([]string{"printf", `%s\0`}, args...)...)
	out, err := exec.CommandContext(t.Context(), "bash", "-c", command).Output()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, string(out), strings.Join(args, "\x00")+"\x00", Safe(command), command, Quote(args[0]), args[0])
}
