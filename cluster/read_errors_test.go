package cluster_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/vcdebug/vcdebug/cluster"
)

type refusal struct{ name, text, want string }

func refusals() []refusal {
	pod := func(old, replacement string) string { return strings.Replace(podYAML, old, replacement, 1) }
	job := func(old, replacement string) string { return strings.Replace(jobYAML, old, replacement, 1) }
	const requests = "Pod lab/web: spec.containers[0].resources.requests"
	const pasted = "this line is not part of a manifest"
	list := asList(nodeYAML, podYAML)
	return []refusal{
		{"tab", pod("  name: web", "\tname: web"), "in.yaml:4: a tab is used for indentation"},
		{"tab in a list", strings.Replace(list, "    name: web", "\tname: web", 1), "in.yaml:14: a tab is used"},
		{"decimal comma", pod("1500m", "1,5"), "in.yaml:13: " + requests + `.cpu: "1,5" is not a quantity; write 1.5, with a point`},
		{"decimal comma in braces", pod("\n        cpu: 1500m\n        memory: 4Gi", " {cpu: 1,5}"), requests + `.cpu: "1,5" is not a quantity`},
		{"tight colon in braces", pod("\n        cpu: 1500m\n        memory: 4Gi", " {cpu:1}"), requests + `: "cpu:1": a space must follow the colon`},
		{"tight colon", pod("kind: Pod", "kind:Pod"), "in.yaml:2: not valid YAML: could not find expected ':'; a space must follow the colon"},
		{"indentation", pod("  namespace", "   namespace"), "in.yaml:5: not valid YAML: mapping values are not allowed in this context; check the indentation"},
		{"GB", documents(nodeYAML, pod("4Gi", "4GB")), "in.yaml:24: " + requests + `.memory: "4GB" is not a quantity; write 4Gi (powers of 1024) or 4G (powers of 1000)`},
		{"GB in a list", asList(nodeYAML, pod("4Gi", "4GB")), "in.yaml:24: " + requests + ".memory"},
		{"GB in JSON", asJSON(asList(pod("4Gi", "4GB"))), "in.yaml:21: " + requests + ".memory"},
		{"millibytes", pod("4Gi", "512m"), "in.yaml:14: " + requests + ".memory: 512m is a fraction of a byte"},
		{"negative", pod("1500m", "-1"), requests + ".cpu: -1 is negative"},
		{"endless exponent", asJSON(pod("1500m", `"1e-999999999"`)), requests + `.cpu: "1e-999999999" is out of range`},
		{"resource name", pod("memory", "Memory"), requests + `.Memory: no such resource; did you mean "memory"?`},
		{"misspelt field", job("minAvailable", "minAvaliable"), `in.yaml:7: Job lab/train: spec.minAvaliable: no such field; did you mean "minAvailable"?`},
		{"misspelt field in JSON", asJSON(job("minAvailable", "min_available")), `spec.min_available: no such field; did you mean "minAvailable"?`},
		{"another kind's field", job("minAvailable", "minMember"), `did you mean "minAvailable"?`},
		{"misspelt value", podYAML + "  tolerations: [{operator: exists}]", `spec.tolerations[0].operator: "exists" is not Equal, Exists`},
		{"misspelt kind", pod("kind: Pod", "kind: pod"), "did you mean apiVersion v1, kind Pod?"},
		{"full-width kind", pod("kind: Pod", "kind: Ｐｏｄ"), "in.yaml:1: Ｐｏｄ lab/web: no API server has this"},
		{"wrong group", job("batch.volcano.sh/v1alpha1", "batch/v1"), "only a Volcano Job has tasks"},
		{"misspelt kind key", pod("kind:", "Kind:"), `in.yaml:1: lab/web: an object needs both apiVersion and kind; is "Kind" meant as "kind"?`},
		{"item without a kind", asList(untyped(podYAML)), "in.yaml:3: lab/web: an object needs both apiVersion and kind"},
		{"no name", pod("  name: web\n", ""), "metadata.name is missing"},
		{"an operator's job without a name", "{apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {naem: a}}", `is metadata.naem meant as "name"?`},
		{"an operator's job with a list of labels", "{apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: a, labels: [b]}}", "metadata.labels"},
		{"fraction", job("replicas: 4", "replicas: 2.5"), `spec.tasks[0].replicas: "2.5" is not a whole number`},
		{"overflow", job("replicas: 4", "replicas: 4294967297"), "is too large"},
		{"negative count", job("replicas: 4", "replicas: -4"), "in.yaml:9: Job lab/train: spec.tasks[0].replicas: -4 is negative"},
		{"too many pods", job("replicas: 4", "replicas: 150001"), "Job lab/train: it wants 150001 pods at once, and the limit is 150000"},
		{"missing dash", pod("  - name: main", "    name: main"), "spec.containers: expected a list"},
		{"repeated key", pod("memory: 4Gi", "cpu: 2"), "in.yaml:14: " + requests + `: "cpu" is given twice`},
		{"repeated JSON key", `{"apiVersion":"v1","kind":"Node","metadata":{"name":"a","name":"b"}}`, `"name" is given twice`},
		{"missing separator", nodeYAML + untyped(podYAML), `is a "---" missing`},
		{"template", pod("name: web", "name: {{ .Release.Name }}-web"), "in.yaml:4: this is a template"},
		{"template that parses", pod("name: web", "name: {{ .Release.Name }}"), "this is a template"},
		{"unknown anchor", asList(pod("name: web", "name: *web")), "not valid YAML: unknown anchor"},
		{"YAML cut short", strings.Split(list, "  spec:")[0], "is the file cut short?"},
		{"JSON cut short", asJSON(list)[:300], "is the file cut short"},
		{"gzip cut short", gzipped(list)[:100], "in.yaml: the gzip data is damaged or cut short"},
		{"bad JSON", "{\n\"kind\": \"Pod\"\n\"spec\": {}}", "in.yaml:2: not valid YAML"},
		{"bad JSON in a list", strings.Replace(asJSON(list), `"4Gi"`, `"4Gi" "`, 1), "in.yaml:34: not valid JSON"},
		{"GB after a slip in JSON", strings.Replace(asJSON(list), `"4Gi"`, `4GB`, 1), "in.yaml:34: " + requests + ".memory"},
		{"JSON list with a slip, cut short", strings.Split(strings.Replace(asJSON(list), `"4Gi"`, `4Gi`, 1), "\t],\n\t\"kind")[0], "in.yaml:34: not valid JSON"},
		{"JSON list without a comma", strings.Replace(asJSON(list), "\t\t},\n\t\t{", "\t\t}\n\t\t{", 1), "in.yaml:17: not valid JSON"},
		{"UTF-32", encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), list), "in.yaml:1: this is binary, UTF-32, or UTF-16 without"},
		{"UTF-16 without a mark", encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "# a\n"+list), "in.yaml:1: this is binary, UTF-32"},
		{"GB in lines that end in CR", strings.ReplaceAll("# saved\n\n"+pod("4Gi", "4GB"), "\n", "\r"), "in.yaml:16: " + requests + ".memory"},
		{"no-break spaces", strings.ReplaceAll(podYAML, " ", "\u00A0"), "in.yaml:1: a no-break space"},
		{"no-break indentation", podYAML + "\u00A0\u00A0nodeName: a", "in.yaml:15: Pod lab/web: a no-break space"},
		{"prompt", "me@box:~$ kubectl get all -o yaml\n" + list, "in.yaml:1: " + pasted},
		{"prompt alone", documents("$ helm template .", podYAML), "in.yaml:1: " + pasted},
		{"last prompt", podYAML + "me@box:~$ \n", "in.yaml:15: " + pasted},
		{"root prompt and JSON", "[root@master ~]# kubectl get all -o json\n" + asJSON(list), "in.yaml:1: " + pasted},
		{"prompt after JSON", asJSON(nodeYAML) + "[root@master ~]#", "in.yaml:14: " + pasted},
		{"PowerShell prompt", `PS C:\work> kubectl get all -o yaml` + "\n" + list, "in.yaml:1: " + pasted},
		{"here-document", "cat <<EOF | kubectl apply -f -\n" + podYAML + "EOF\n", "in.yaml:1: " + pasted},
		{"code fence", "```yaml\n" + podYAML + "```\n", "in.yaml:1: " + pasted},
		{"prose", documents(nodeYAML, "Here is my pod:\n~~~\n"+podYAML), "in.yaml:11: " + pasted},
		{"text after a separator", nodeYAML + "--- the pod\n" + podYAML, `in.yaml:9: only a comment may follow "---"`},
		{"empty", "", "found no Kubernetes objects"},
		{"kubectl's table", "NAME    STATUS\ntrain   Pending\n", "in.yaml:1: " + pasted},
		{"configuration alone", "actions: allocate\ntiers: []\n", "name its file with --scheduler-conf"},
		{"zip", "PK\x03\x04\x14\x00", "unpack an archive"},
		{"binary", "\x7fELF\x02\x01\x01\x00\x00", "this is binary"},
		{"newer snapshot", `{"apiVersion":"vcdebug/v2","kind":"Snapshot","items":[{"spec":1}]}`, "this snapshot is vcdebug/v2"},
	}
}

func expectRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error: %v\nwant:  %s", err, want)
	}
}

func TestAmbiguousInputIsRefused(t *testing.T) {
	for _, test := range refusals() {
		t.Run(test.name, func(t *testing.T) {
			_, _, err := cluster.Parse("in.yaml", []byte(test.text))
			expectRefusal(t, err, test.want)
		})
	}
}

// endless repeats a text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), max(len(p)/len(e), 1))), nil
}

func TestLimits(t *testing.T) {
	// Each level refers ten times to the one before.
	levels := func(format string) string {
		var lines []string
		for i := range 9 {
			lines = append(lines, fmt.Sprintf(format, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10)))
		}
		return strings.Join(lines, "")
	}
	laughs := "apiVersion: v1\nkind: List\na0: &a0 [[], []]\n" + levels("a%d: &a%[1]d [%s]\n")
	merges := "apiVersion: v1\nkind: Pod\na0: &a0 {a: b}\n" + levels("a%d: &a%[1]d {<<: [%s]}\n")
	text := strings.NewReader
	for _, test := range []struct {
		name string
		in   io.Reader
		want string
	}{
		{"aliased lists", text(laughs + "items: *a9\n"), "aliases expand the document"},
		{"aliased merges", text(merges + "metadata: *a9\n"), "aliases expand the document"},
		{"list within itself", text("apiVersion: v1\nkind: List\nitems: &self [*self]\n"), "nested more than 32 deep"},
		{"mapping within itself", text("apiVersion: v1\nkind: Pod\nmetadata: &self {<<: *self}\n"), "nested more than 32 deep"},
		{"JSON nesting", io.MultiReader(text(`{"a":`), io.LimitReader(endless("["), 1<<20)), "max depth of 10000"},
		{"YAML nesting", text("kind: " + strings.Repeat("[", 20_000)), "max depth of 10000"},
		{"endless line", endless("a"), "larger than 64 MiB"},
		{"endless JSON", io.MultiReader(text(`{"a":"`), endless("a")), "larger than 64 MiB"},
		{"gzip bomb", text(strings.Repeat(gzipped(strings.Repeat("#", 4<<20)+"\n"), 20)), "inflates to more than 500 times"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, _, err := cluster.Reader{Stdin: test.in}.Read("-")
			expectRefusal(t, err, test.want)
		})
	}
}

func TestWarnings(t *testing.T) {
	stored := strings.Replace(podYAML, "name: web", "name: web\n  resourceVersion: '7'", 1)
	const config = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {volcano-scheduler.conf: 'actions: %[1]s'}"
	for _, test := range []refusal{
		{"unknown field", podYAML + "  quantumPolicy: eager", "in.yaml:25: Pod lab/web: spec.quantumPolicy: ignored an unknown field"},
		{"edited dump", stored + "  nodeSelecter: {a: b}", `ignored an unknown field; did you mean "nodeSelector"?`},
		{"curly quotes", podYAML + "  nodeSelector: {gpu: “true”}", `in.yaml:25: Pod lab/web: spec.nodeSelector.gpu: "“true”" is taken as it is`},
		{"stray comma", jobYAML + "  queue: research,", `in.yaml:27: Job lab/train: spec.queue: "research," is taken as it is`},
		{"kinds left out", strings.Replace(stored, "  labels:", "  annotations: {scheduling.k8s.io/group-name: g}\n  labels:", 1), "holds no PodGroups or queues. To save"},
		{"memory without a unit", strings.Replace(podYAML, "4Gi", "4096", 1), "requests.memory: taken as 4096 bytes"},
		{"device without a domain", podYAML + "        gpu: 1", "in.yaml:25: Pod lab/web: spec.containers[0].resources.requests.gpu: Volcano ignores"},
		{"request above its limit", podYAML + "      limits: {cpu: 1}", "requests.cpu: 1500m is above the limit of 1"},
		{"one namespace", stored, "every pod is in the namespace lab"},
		{"two versions", documents(podYAML, podYAML+"  nodeName: node-a"), "in.yaml:27: Pod lab/web is used instead of the different one at in.yaml:11"},
		{"missing class", podYAML + "  priorityClassName: high", `the input has no PriorityClass "high"`},
		{"other YAML", documents("replicas: 3", "name: chart"), "in.yaml:11: skipped text that is not a Kubernetes object (and 1 more like it)"},
		{"forbidden", "Error from server (Forbidden): queues is forbidden", "kubectl reported: Error from server (Forbidden)"},
		{"one page", `{"kind":"PodList","apiVersion":"v1","metadata":{"continue":"x"},"items":[]}`, "one page of a longer list"},
		{"two configurations", documents(fmt.Sprintf(config, "a"), fmt.Sprintf(config, "b")), "ConfigMap default/a is used, but default/b holds another"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, origin := parse(t, documents(nodeYAML, test.text))
			if got := strings.Join(origin.WarningTexts, "\n"); strings.Count(got, test.want) != 1 {
				t.Errorf("warnings: %s\nwant one: %s", got, test.want)
			}
		})
	}
	_, origin := parse(t, documents(nodeYAML, podYAML+"        gpu: 1\n  quantumPolicy: eager"))
	expect(t, "codes", origin.WarningCodes, []cluster.WarningCode{cluster.WarnUnknownField, cluster.WarnOddValue})
	if _, origin := parse(t, podYAML); !strings.Contains(strings.Join(origin.WarningTexts, ""), "in.yaml holds no nodes. To save everything:\n  "+cluster.DumpCommand("")) {
		t.Errorf("without nodes, the warnings are %q", origin.WarningTexts)
	}
}
