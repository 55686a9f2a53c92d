package trace

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/internal/lists"
)

var epoch = time.Date(2025, 1, 6, 9, 0, 0, 0, time.UTC)

func samplePod(n int) *cluster.Pod {
	requests := corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(int64(1+n%3), resource.DecimalSI)}
	return cluster.NewPod(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "lab", Name: fmt.Sprintf("pod-%d", n), Labels: map[string]string{"app": "train"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: requests}}}},
		Status:     corev1.PodStatus{Phase: corev1.PodPending},
	})
}

// A churn makes sessions in which pods come and go. Every fourth repeats the
// one before.
type churn struct {
	n    int
	last Session
}

func (c *churn) next() *Session {
	c.n++
	s := c.last
	s.ID, s.Input.Now, s.Timing.Total = 0, epoch.Add(time.Duration(c.n)*time.Second), time.Duration(c.n)*time.Microsecond
	s.Origin = cluster.Origin{Kind: cluster.FromScheduler, Name: "test", TakenAt: s.Input.Now}
	if c.n%4 != 0 {
		pod := samplePod(c.n)
		gone := []cluster.Key{cluster.KeyOf(samplePod(c.n - 8))}
		s.Input.Cluster = s.Input.Cluster.Apply(cluster.Delta{Put: []cluster.Object{pod}, Remove: gone})
		s.Nodes = []string{"node-a"}
		s.Events = []Event{
			{Kind: KindFilter, Pod: cluster.NameOf(pod), Detail: &Filter{
				Scorers: []string{"binpack"}, Idle: 1,
				Rows: Rows{Nodes: []int32{0}, Fits: []Fit{FitsIdle}, Scores: []float64{100 / float64(c.n)}},
			}},
			{Kind: KindCommit, Detail: &Statement{Operations: []Operation{{KindAllocate, cluster.NameOf(pod), "node-a"}}}},
		}
	}
	c.last = s
	return &s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// add appends n sessions of c, and returns them.
func add(tb testing.TB, w *Writer, c *churn, n int) (sessions []*Session) {
	tb.Helper()
	for range n {
		s := c.next()
		check(tb, w.Append(s))
		sessions = append(sessions, s)
	}
	return sessions
}

var sameSession = cmp.Options{
	cmpopts.EquateEmpty(),
	cmp.Transformer("objects", func(c *cluster.Cluster) []cluster.Object { return slices.Collect(c.All()) }),
}

func expectSessions(tb testing.TB, h History, sessions ...*Session) {
	tb.Helper()
	for _, want := range sessions {
		got, err := h.Session(want.ID)
		if err != nil {
			tb.Fatalf("session %d: %v", want.ID, err)
		}
		if diff := cmp.Diff(want, got, sameSession); diff != "" {
			tb.Fatalf("session %d (-want +got):\n%s", want.ID, diff)
		}
	}
}

func ids(h History) (all []uint64) {
	for _, s := range h.Summaries() {
		all = append(all, s.ID)
	}
	return all
}

// snapshot copies the segments in dir, and returns their names too.
func snapshot(dir string) (fsys fstest.MapFS, names []string) {
	fsys = fstest.MapFS{}
	for _, file := range must(dirStore(dir).Segments()) {
		fsys[file.Name] = &fstest.MapFile{Data: must(os.ReadFile(filepath.Join(dir, file.Name)))}
		names = append(names, file.Name)
	}
	return fsys, names
}

type mapStore fstest.MapFS

func openMap(files fstest.MapFS) (*Log, error) { return OpenStore(mapStore(files)) }

func (m mapStore) Segments() ([]SegmentFile, error) {
	return lists.Map(slices.Sorted(maps.Keys(m)), func(name string) SegmentFile { return SegmentFile{name, int64(len(m[name].Data))} }), nil
}

func (m mapStore) ReadAt(segment string, p []byte, offset int64) (int, error) {
	if m[segment] == nil {
		return 0, fs.ErrNotExist
	}
	return bytes.NewReader(m[segment].Data).ReadAt(p, offset)
}

// kill abandons w as a killed process would.
func kill(tb testing.TB, w *Writer) {
	tb.Helper()
	check(tb, w.folder.leave())
}
