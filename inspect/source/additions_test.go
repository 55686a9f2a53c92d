package source

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/trace"
)

func warningEvent(reason string) cluster.Object {
	return &corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: reason}, Type: corev1.EventTypeWarning, Reason: reason}
}

func TestARecordedEventHidesNoOther(t *testing.T) {
	recorded := cluster.Input{Cluster: cluster.New(warningEvent("FailedCreate"))}
	if events := withOlder(recorded, cluster.New(warningEvent("FailedCreate"), warningEvent("FailedMount"))).Events(); events.Len() != 2 {
		t.Errorf("%d events, want the recorded one and the other", events.Len())
	}
}

func TestAddedKindsCountAsReadOnlyWhileTheyAre(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	client, err := live.Connect(t.Context(), &rest.Config{Host: server.URL}, live.Options{})
	must(t, err)
	const kind = cluster.KindVolcanoJob
	added := &additions{client: client}
	for name, test := range map[string]struct {
		reach     live.Reach
		malformed map[cluster.Key]error
		unread    bool
		doubts    string
	}{
		"read":          {reach: live.Everywhere},
		"now forbidden": {reach: live.Forbidden, unread: true},
		"now malformed": {malformed: map[cluster.Key]error{kind.Named("lab/train"): errors.New("no")}, doubts: "Malformed Job"},
	} {
		added.reading.Store(&live.Reading{Objects: cluster.New(), Reach: map[cluster.Kind]live.Reach{kind: test.reach}, Malformed: test.malformed})
		session := &trace.Session{Input: cluster.Input{Cluster: cluster.New()}, Origin: cluster.Origin{Unread: []cluster.Kind{kind}}}
		added.addTo(t.Context(), session)
		if slices.Contains(session.Origin.Unread, kind) != test.unread || codesOf(session.Origin.Doubts) != test.doubts {
			t.Errorf("%s: unread %v, doubts %q", name, session.Origin.Unread, codesOf(session.Origin.Doubts))
		}
	}
}
