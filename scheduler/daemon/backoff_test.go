package daemon

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
)

func withScript(logic string) *cluster.Cluster {
	return cluster.New(&cluster.Score{ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: "load"}, Spec: cluster.ScoreSpec{Logic: logic}})
}

func TestScriptThatKeepsHangingRunsEverMoreRarely(t *testing.T) {
	scripts, start := scriptBackoffs{}, time.Now()
	in := cluster.Input{Cluster: withScript("for (;;) {}")}
	var ranAt []int
	for second := range 1000 {
		in.Now = start.Add(time.Duration(second) * time.Second)
		if in.CutOffs = scripts.cutOffs(in.Cluster, in.Now); len(in.CutOffs) == 0 {
			ranAt, in.CutOffs = append(ranAt, second), []cluster.CutOff{{Script: "lab/load", Run: 3, Reason: "too slow"}}
		}
		scripts.observe(in)
	}
	if want := []int{0, 5, 15, 35, 75, 155, 315, 615, 915}; !slices.Equal(ranAt, want) {
		t.Errorf("it ran at the seconds %v, want %v", ranAt, want)
	}
	if want := []cluster.CutOff{{Script: "lab/load", Reason: "too slow in an earlier session"}}; !slices.Equal(in.CutOffs, want) {
		t.Errorf("the input has %v, want %v", in.CutOffs, want)
	}
	if cutOffs := scripts.cutOffs(withScript("return 1"), in.Now); len(cutOffs)+len(scripts) > 0 {
		t.Errorf("an edited script still rests: %v", cutOffs)
	}
}

func TestSeedsEaseOffForAGangThatNoneOfThemPlaces(t *testing.T) {
	var l seedRetrier
	still, seeds := cluster.New(), 0
	for range 100 {
		seeds += l.budget(still, []string{"lab/hopeless"})
	}
	changed := cluster.New()
	afterChange, forNewcomer := l.budget(changed, []string{"lab/hopeless"}), l.budget(changed, []string{"lab/hopeless", "lab/new"})
	if seeds != seedsPerJob || afterChange != 1 || forNewcomer != seedsPerSession {
		t.Errorf("%d seeds, then %d and %d; want %d, then 1 and %d", seeds, afterChange, forNewcomer, seedsPerJob, seedsPerSession)
	}
}
