package profile

import (
	"cmp"
	"os"
	"os/exec"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
)

// A trace holds only the name, so these meanings are for good.
func TestNamesKeepTheirMeaning(t *testing.T) {
	for name, want := range map[cluster.Behavior]Release{
		"": {15, 1}, "volcano-1.9": {9, 0}, "volcano-1.10": {10, 2}, "volcano-1.11": {11, 2}, "volcano-1.12": {12, 4},
		"volcano-1.13": {13, 3}, "volcano-1.14": {14, 4}, "volcano-1.15": {15, 1}, "volcano-1.16": {16, 0},
		"volcano-1.9.1": {9, 1}, "volcano-1.15.0": {15, 0}, "volcano-1.12.4": {12, 4}, "kube-batch": {},
	} {
		if p, err := Of(cluster.Setup{Behavior: name}); err != nil || p.Release != want {
			t.Errorf("%q gives %+v, %v; want %v", name, p, err, want)
		}
	}
	for _, release := range Releases() {
		if got, err := ReleaseOf(release.Behavior()); err != nil || got != release {
			t.Errorf("%v is named %s, which gives %v, %v", release, release.Behavior(), got, err)
		}
	}
}

func TestOtherNamesAreRefused(t *testing.T) {
	for name, want := range map[cluster.Behavior]string{
		"volcano-1.8": Choices, "volcano-1.17": Choices, "1.12": Choices, "volcano-1.012": Choices, "volcano-1.12.": Choices,
		"volcano-1.9.2": "the nearest are those of volcano-1.9.1", "volcano-1.12.5": "the nearest are those of volcano-1.12",
	} {
		if _, err := Of(cluster.Setup{Behavior: name}); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", name, err, want)
		}
	}
}

func TestADifferenceEndsAtTheFirstReleaseWithoutIt(t *testing.T) {
	d := Difference{In: "1.9-1.12.3, 1.13-1.14, 1.15.0, 1.16"}
	for from, want := range map[Release]Release{{9, 0}: {12, 4}, {13, 0}: {15, 1}, {16, 0}: {}} {
		if got, _ := d.EndsAfter(from); got != want {
			t.Errorf("after %v it ends at %v, want %v", from, got, want)
		}
	}
	named := func(d Difference) bool { return d.Name == "ChartShipsCapacity" }
	if !slices.ContainsFunc(Between(Reference, Release{10, 0}), named) || slices.ContainsFunc(Between(Release{10, 2}, Release{10, 0}), named) {
		t.Error("the chart differs between 1.10 and 1.15, and not within 1.10")
	}
}

func TestEveryDifferenceHasOneSoundRow(t *testing.T) {
	rows := map[string]int{}
	for _, d := range Differences() {
		rows[d.Name]++
		for number := range strings.FieldsFuncSeq(string(d.In), func(r rune) bool { return strings.ContainsRune(", -", r) }) {
			if _, err := ReleaseOf(cluster.Behavior("volcano-" + number)); err != nil {
				t.Errorf("%s: %v", d.Name, err)
			}
		}
		cited, _ := parseRelease(strings.TrimPrefix(d.Source.Tag, "v"))
		if d.Source.Tag == "main" {
			cited = unreleased
		}
		if !d.In.Has(cited) || d.In.Has(Reference) || d.Source.Function == "" || !strings.HasSuffix(d.Says, ".") {
			t.Errorf("%+v must cite a release that has it, leave out %v, and say a sentence", d, Reference)
		}
	}
	for group := range reflect.TypeFor[Profile]().Fields() {
		if _, hasRows := reflect.New(group.Type).Interface().(interface{ rows() []row }); !hasRows {
			continue
		}
		for f := range group.Type.Fields() {
			if f.Type.Kind() == reflect.Bool && rows[f.Name] != 1 {
				t.Errorf("%s has %d rows", f.Name, rows[f.Name])
			}
		}
	}
}

func TestVolcanoHasWhatIsCited(t *testing.T) {
	repository := os.Getenv("VOLCANO_GIT")
	if repository == "" {
		t.Skip("VOLCANO_GIT names no clone of Volcano")
	}
	for _, d := range Differences() {
		file, fromRoot := strings.CutPrefix(d.Source.File, "/")
		if !fromRoot {
			file = path.Join("pkg/scheduler", file)
		}
		revision := cmp.Or(map[string]string{"main": "ed72c7c815a9"}[d.Source.Tag], d.Source.Tag)
		source, err := exec.CommandContext(t.Context(), "git", "-C", repository, "show", revision+":"+file).Output()
		if err != nil || !strings.Contains(string(source), d.Source.Function) {
			t.Errorf("%s: Volcano has no %v (%v)", d.Name, d.Source, err)
		}
	}
}
