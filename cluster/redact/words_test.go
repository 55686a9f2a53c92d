package redact

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vcdebug/vcdebug/cluster"
)

func TestAliasesKeepOrderAndStayApart(t *testing.T) {
	word := rapid.OneOf(rapid.StringMatching(`[a-z0-9]{1,4}`), rapid.SampledFrom(reservedWords), rapid.StringMatching(`[0-9]{1,3}`))
	name := rapid.Map(rapid.SliceOfN(word, 1, 3), func(words []string) string { return strings.Join(words, "-") })
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfDistinct(name, rapid.ID).Draw(t, "names")
		slices.Sort(names)
		a := newAliases()
		a.kept.Insert(rapid.SliceOf(rapid.StringMatching(`[0-9]{1,3}`)).Draw(t, "indexes")...)
		for _, name := range names {
			a.of(name)
		}
		a.settle()
		for i := 1; i < len(names); i++ {
			if before, after := a.of(names[i-1]), a.of(names[i]); before >= after {
				t.Fatalf("%s and %s became %s and %s", names[i-1], names[i], before, after)
			}
		}
	})
}

func TestKnownReasonsStay(t *testing.T) {
	r := NewSeries(nil).r
	r.names.settle()
	for reason := range strings.FieldsSeq(`FailedCreate FailedToCreatePod FailedScheduling Unschedulable Schedulable Scheduled
		PodGroupPending PodGroupError PluginError PVCError NotEnoughResources NotEnoughTasks SchedulerError SchedulingGated
		PreemptionByScheduler DisruptionTarget PodScheduled PodResizePending Infeasible Deferred Initialized ContainersReady
		ContainerCreating PodInitializing ErrImagePull ImagePullBackOff CrashLoopBackOff CreateContainerConfigError OOMKilled
		OutOfcpu UnexpectedAdmissionError TopologyAffinityError Evict Evicted Warning Normal Complete Failed FailureTarget
		Suspended SuccessCriteriaMet Progressing ReplicaFailure BackoffLimitExceeded DeadlineExceeded ProvisioningFailed`) {
		if got := r.reason(reason); got != reason {
			t.Errorf("%s became %q", reason, got)
		}
	}
}

// Messages are trimmed before they are redacted, so any other word would never be met.
func TestTheVocabularySurvivesTrimming(t *testing.T) {
	for word := range vocabulary {
		if got := cluster.TrimMessage(word); got != word {
			t.Errorf("%q is trimmed to %q", word, got)
		}
	}
}
