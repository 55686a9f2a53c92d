package dispatch

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/trace"
)

// A server stands in for the API server, without a socket. It answers binds
// with its codes in turn, and then with the last one again.
type server struct {
	codes []int
	binds int
	// pod is what a GET returns.
	pod corev1.Pod
}

func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	code, answer := http.StatusOK, any(s.pod)
	if request.Method == http.MethodPost {
		code = s.codes[min(s.binds, len(s.codes)-1)]
		s.binds++
		status := metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}
		if code >= http.StatusBadRequest {
			status.Status, status.Code, status.Message = metav1.StatusFailure, int32(code), http.StatusText(code)
		}
		answer = status
	}
	body, err := json.Marshal(answer)
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(bytes.NewReader(body))}, err
}

func TestRoomIsGivenUpOnlyOnceABindCannotHappen(t *testing.T) {
	for name, c := range map[string]struct {
		codes []int
		// boundTo is the node that the API server has the pod on.
		boundTo, failure string
		// binds is the number of requests, if that is fixed, and least the shortest wait.
		binds   int
		least   time.Duration
		stalled bool
	}{
		"accepted":              {codes: []int{201}, binds: 1},
		"refused twice":         {codes: []int{403, 403, 201}, binds: 3},
		"always refused":        {codes: []int{403}, failure: "Forbidden", binds: attempts, least: 3 * time.Second},
		"throttled for long":    {codes: []int{429, 429, 429, 429, 429, 429, 201}, binds: 7, stalled: true},
		"the answer was lost":   {codes: []int{504, 409}, boundTo: "a", binds: 2},
		"another was faster":    {codes: []int{409}, boundTo: "b", failure: "something else bound the pod to b", binds: 1},
		"refused after a fault": {codes: []int{500, 403}, failure: "Forbidden", least: lateness, stalled: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := &server{codes: c.codes, pod: corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: "p", UID: "1"}}}
				pod, cache := cluster.NewPod(api.pod.DeepCopy()), new(live.Cache)
				api.pod.Spec.NodeName = c.boundTo
				cache.Replace(cluster.KindPod, []cluster.Object{pod})
				cache.Replace(cluster.KindNode, []cluster.Object{&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a"}}})
				holdsRoom := func() bool {
					cache.RollBack()
					return cache.Snapshot().Assumed.Pods().Named("lab/p").Node == "a"
				}
				ended, stalled := make(chan Outcome, 1), false
				d := New(t.Context(), Options{
					Client: corev1client.NewForConfigOrDie(&rest.Config{Transport: api, QPS: -1}), Cache: cache,
					Report:  func(o Outcome) { ended <- o },
					Stalled: func(Outcome) { stalled = holdsRoom() },
				})
				d.Submit(&scheduler.Result{Session: &trace.Session{}, Binds: []scheduler.Bind{{Placement: scheduler.Placement{Pod: pod, Node: "a"}}}})
				o := <-ended
				synctest.Wait()
				if o.Error != c.failure || o.Took < c.least || c.binds > 0 && api.binds != c.binds || stalled != c.stalled {
					t.Errorf("ended with %q after %s and %d requests; stalled with its room: %v", o.Error, o.Took, api.binds, stalled)
				}
				if holdsRoom() != (c.failure == "") || d.Unfinished() != 0 {
					t.Errorf("holds its room: %v; %d unfinished", holdsRoom(), d.Unfinished())
				}
			})
		})
	}
}
