package live

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vcdebug/vcdebug/cluster"
)

func pod(name string, uid types.UID, node string) *cluster.Pod {
	return cluster.NewPod(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: name, UID: uid},
		Spec:       corev1.PodSpec{NodeName: node},
	})
}

func (c *Cache) add(o cluster.Object) {
	defer c.lock()()
	c.put(cluster.KeyOf(o), o)
}

func assumeBound(m *Cache, p *cluster.Pod, node string) *Assumption {
	return Assume(m, p, func(p *cluster.Pod) (*cluster.Pod, bool) {
		placed := *p
		placed.Node, placed.Binding = node, true
		return &placed, p.Node == ""
	})
}

func TestUnchangedObjectsKeepTheSnapshot(t *testing.T) {
	var m Cache
	m.add(pod("a", "1", ""))
	assumeBound(&m, pod("a", "1", ""), "n1")
	first := m.Snapshot()

	touched := pod("a", "1", "")
	touched.ResourceVersion = "7"
	m.add(touched)
	m.Replace(cluster.KindPod, []cluster.Object{touched})
	m.put(cluster.KeyOf(pod("absent", "2", "")), nil)
	if second := m.Snapshot(); second.Observed != first.Observed || second.Assumed != first.Assumed {
		t.Error("the snapshot changed though nothing that is kept did")
	}
}

func TestAssumptionLastsUntilItIsSettled(t *testing.T) {
	relabelled := pod("a", "1", "")
	relabelled.Labels = map[string]string{"step": "2"}
	for name, c := range map[string]struct {
		then      func(*Cache, *Assumption)
		node      string
		binding   bool
		withdrawn bool
	}{
		"nothing arrives":        {then: func(*Cache, *Assumption) {}, node: "n1", binding: true},
		"another change arrives": {then: func(m *Cache, _ *Assumption) { m.add(relabelled) }, node: "n1", binding: true},
		"a stale list arrives":   {then: func(m *Cache, _ *Assumption) { m.Replace(cluster.KindPod, []cluster.Object{relabelled}) }, node: "n1", binding: true},
		"the bind arrives":       {then: func(m *Cache, _ *Assumption) { m.add(pod("a", "1", "n1")) }, node: "n1"},
		"another's bind arrives": {then: func(m *Cache, _ *Assumption) { m.add(pod("a", "1", "n2")) }, node: "n2"},
		"the pod is replaced":    {then: func(m *Cache, _ *Assumption) { m.add(pod("a", "2", "")) }},
		"it is withdrawn":        {then: func(_ *Cache, a *Assumption) { a.Withdraw() }, withdrawn: true},
		"its predecessor is withdrawn": {node: "n3", binding: true, then: func(m *Cache, a *Assumption) {
			assumeBound(m, relabelled, "n3")
			a.Withdraw()
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var m Cache
			m.add(pod("a", "1", ""))
			assumption := assumeBound(&m, pod("a", "1", ""), "n1")
			if observed := m.Snapshot().Observed.Pods().At(0); observed.Node != "" {
				t.Fatalf("the assumption shows as observed, on %s", observed.Node)
			}
			c.then(&m, assumption)
			withdrawn := m.RollBack()
			if got := m.Snapshot().Assumed.Pods().At(0); got.Node != c.node || got.Binding != c.binding || withdrawn != c.withdrawn {
				t.Errorf("node %q, binding %t, withdrawn %t; want %q, %t, %t", got.Node, got.Binding, withdrawn, c.node, c.binding, c.withdrawn)
			}
		})
	}
}

func TestWithdrawnRoomIsHeldUntilTheRollBack(t *testing.T) {
	var m Cache
	m.add(pod("a", "1", ""))
	assumeBound(&m, pod("a", "1", ""), "n1").Withdraw()
	if node := m.Snapshot().Assumed.Pods().At(0).Node; node != "n1" {
		t.Errorf("the pod is on %q, want n1", node)
	}
}

func TestAssumptionDoesNotOutliveItsObject(t *testing.T) {
	var m Cache
	m.add(pod("a", "1", ""))
	assumeBound(&m, pod("a", "1", ""), "n1")
	m.Replace(cluster.KindPod, []cluster.Object{pod("b", "2", "")})
	if pods := m.Snapshot().Assumed.Pods(); pods.Len() != 1 || pods.At(0).Name != "b" || len(m.assumptions) > 0 {
		t.Errorf("%d pods and %d assumptions are left; want only pod b", pods.Len(), len(m.assumptions))
	}
}

func TestUnreadKindIsEmptiedUntilItIsListed(t *testing.T) {
	var m Cache
	m.add(pod("a", "1", ""))
	if !m.markUnread(cluster.KindPod, Forbidden) || m.markUnread(cluster.KindPod, Forbidden) {
		t.Error("only the first refusal is news")
	}
	if s := m.Snapshot(); s.Observed.Pods().Len() > 0 || !slices.Equal(s.Unread, []cluster.Kind{cluster.KindPod}) {
		t.Errorf("%d pods, unread %v; want none, and Pod", s.Observed.Pods().Len(), s.Unread)
	}
	m.Replace(cluster.KindPod, nil)
	if unread := m.Snapshot().Unread; len(unread) > 0 {
		t.Errorf("%v is still unread after a list", unread)
	}
}

func TestMalformedObjectIsRememberedUntilItIsMended(t *testing.T) {
	var m Cache
	info, _ := cluster.KindScore.Info()
	f := &follower{cache: &m, Query: Query{Kind: info.Kind}}
	for _, step := range []struct {
		spec               any
		objects, malformed int
	}{{map[string]any{}, 1, 0}, {"words", 0, 1}, {map[string]any{}, 1, 0}} {
		fields := map[string]any{"metadata": map[string]any{"namespace": "lab", "name": "load"}, "spec": step.spec}
		if err := f.Update(&unstructured.Unstructured{Object: fields}); err != nil {
			t.Fatal(err)
		}
		if s := m.Snapshot(); s.Observed.Of(info.Kind).Len() != step.objects || len(s.Malformed) != step.malformed {
			t.Errorf("with the spec %v: %d objects, and %v malformed", step.spec, s.Observed.Of(info.Kind).Len(), s.Malformed)
		}
	}
}
