package probe

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
