package source

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/inspect"
	whatif "github.com/vcdebug/vcdebug/inspect/rerun"
	"github.com/vcdebug/vcdebug/internal/lists"
)

const acmeKind = `
apiVersion: sim.acme.com/v1
kind: AcmeSim
resource: acmesims
shortNames: [acme]
roles:
- {at: spec.acmeLead, name: AcmeLead, template: acmePod}
- {at: "spec.acmeParts[*]", nameFrom: acmeID, replicas: acmeCount, template: acmePod}
- {at: spec.acmeExtras.*, template: acmePod}
queue: metadata.annotations[acme.com/queue]
completed: {field: status.acmePhase, in: [AcmeDone]}
failed: {condition: AcmeBroken}
podGroup: acme-{name}-gang
podName: "{name}-acme-{role}-{index}"
roleLabel: acme.com/role
gangFlag: --acme
`

// reopened returns the inspector of a snapshot's file, and the file.
func reopened(t *testing.T, in cluster.Input, origin cluster.Origin) (*inspect.Inspector, string) {
	t.Helper()
	var file strings.Builder
	must(t, cluster.WriteSnapshot(&file, in, origin))
	in, origin, err := cluster.Parse("snapshot", []byte(file.String()))
	must(t, err)
	inspector, err := FromInput(in, origin).Inspector()
	must(t, err)
	return inspector, file.String()
}

// outcomeOf words all that is answered about a workload, less the names.
func outcomeOf(in *inspect.Inspector, key cluster.Key) string {
	w := in.Of(key)
	if w == nil {
		return "no workload"
	}
	answer := in.Diagnose(w)[0]
	requests := lists.Map(w.Pods, func(pod *cluster.Pod) string {
		asked := pod.Requests()
		return fmt.Sprint(asked.Cpu(), asked.Memory(), len(asked), len(pod.Spec.NodeSelector))
	})
	slices.Sort(requests)
	return fmt.Sprint(answer.State, lists.Map(answer.Causes, func(c inspect.Cause) inspect.Code { return c.Code }), answer.Pods, requests)
}

func TestRedactingKeepsTheCausesOfEveryDescribedKind(t *testing.T) {
	content, err := os.ReadFile("testdata/operators.yaml")
	must(t, err)
	kinds, err := custom.Parse([]byte(acmeKind))
	must(t, err)
	for name, values := range map[string][3]string{
		"healthy": {"acmenight", "acmegold", "1"}, "no queue": {"acmeday", "acmegold", "1"},
		"selector": {"acmenight", "acmetin", "1"}, "too large": {"acmenight", "acmegold", "600"},
	} {
		text := strings.NewReplacer("QUEUE", values[0], "POOL", values[1], "CPU", values[2]).Replace(string(content))
		written, origin, err := cluster.Reader{Stdin: strings.NewReader(text), Kinds: kinds}.Read("-")
		must(t, err)
		for _, d := range kinds.All() {
			if !slices.ContainsFunc(slices.Collect(written.Cluster.All()), func(o cluster.Object) bool {
				described, ok := o.(*custom.Object)
				return ok && described.TypeMeta == d.TypeMeta
			}) {
				t.Fatalf("testdata/operators.yaml has no %s of %s", d.Kind, d.APIVersion)
			}
		}
		origin.Unread = append(origin.Unread, "AcmeRun.sim.acme.com")
		origin.Doubts = append(origin.Doubts, cluster.Doubt{Code: cluster.DoubtUnavailable, Kind: "AcmeRun.sim.acme.com"})
		for stage, in := range map[string]cluster.Input{"as written": written, "with its pods": FromInput(written, origin).Input()} {
			t.Run(name+", "+stage, func(t *testing.T) {
				result, err := whatif.Redact(in, origin)
				must(t, err)
				plain, _ := reopened(t, in, origin)
				redacted, file := reopened(t, result.Input, result.Origin)
				for _, leak := range lists.SortedSet(regexp.MustCompile(`(?i).{0,30}acme.{0,20}`).FindAllString(file, -1)) {
					t.Errorf("left: %s", leak)
				}
				for _, name := range result.Names {
					if name.Original.Kind.MayBeWorkload() {
						if got, want := outcomeOf(redacted, name.Redacted), outcomeOf(plain, name.Original); got != want {
							t.Errorf("%s:\n got %s\nwant %s", name.Original, got, want)
						}
					}
				}
			})
		}
	}
}

func TestRedactingKeepsSparksAmountsAndNoOtherText(t *testing.T) {
	in, origin, err := cluster.Parse("in.yaml", []byte(`{apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication,
  metadata: {name: pi, namespace: lab}, spec: {driver: {memory: 512m, coreRequest: ".5"}, executor: {memory: "${acme}"}}}`))
	must(t, err)
	result, err := whatif.Redact(in, origin)
	must(t, err)
	if _, file := reopened(t, result.Input, result.Origin); strings.Contains(file, "acme") || !strings.Contains(file, `"coreRequest":".5","memory":"512m"`) {
		t.Errorf("got %s", file)
	}
}
