package probe

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAWindowForgetsOnlyWhatIsOutsideIt(t *testing.T) {
	w, now := window{length: 20 * time.Second}, time.Unix(0, 0)
	for range 100_000 {
		now = now.Add(250 * time.Millisecond)
		w.add(now, time.Millisecond)
	}
	if sum := w.sum(now); sum < 80*time.Millisecond || sum > 88*time.Millisecond || len(w.parts) > 23 {
		t.Errorf("it holds %s in %d parts, want the 80ms of 20 s", sum, len(w.parts))
	}
	if sum := w.sum(now.Add(22 * time.Second)); sum != 0 {
		t.Errorf("it still holds %s", sum)
	}
}

func TestFocus(t *testing.T) {
	group := &metav1.ObjectMeta{Namespace: "lab", Name: "podgroup-1", OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web-app-5d8c"}}}
	for focus, want := range map[Focus]bool{
		"": true, "podgroup-1": true, "lab/web-app": true, "*/web-*": true, "web-app-5d8c": true,
		"web": false, "other/web-app": false, "podgroup": false, "[": false,
	} {
		if got := focus.Includes(&metav1.PartialObjectMetadata{ObjectMeta: *group}); got != want {
			t.Errorf("%q: got %v", focus, got)
		}
	}
}
