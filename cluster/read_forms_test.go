package cluster_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/fixtures"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func asJSON(manifest string) string {
	var indented bytes.Buffer
	if err := json.Indent(&indented, must(yaml.YAMLToJSON([]byte(manifest))), "", "\t"); err != nil {
		panic(err)
	}
	return indented.String() + "\n"
}

func indent(text, prefix string) string {
	return regexp.MustCompile(`(?m)^.`).ReplaceAllString(text, prefix+"$0")
}

func asItems(manifests ...string) string {
	var items strings.Builder
	for _, manifest := range manifests {
		items.WriteString("- " + indent(manifest, "  ")[2:])
	}
	return items.String()
}

func asList(manifests ...string) string {
	return "apiVersion: v1\nitems:\n" + asItems(manifests...) + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
}

func untyped(manifest string) string { return strings.SplitN(manifest, "\n", 3)[2] }

func encoded(e encoding.Encoding, text string) string { return must(e.NewEncoder().String(text)) }

func gzipped(text string) string {
	var out bytes.Buffer
	w := must(gzip.NewWriterLevel(&out, gzip.BestCompression))
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return out.String()
}

// savedForms returns one cluster in the forms that people save it in.
func savedForms() map[string]string {
	clean, list := documents(nodeYAML, podYAML, jobYAML), asList(nodeYAML, podYAML, jobYAML)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	typedNodes := "apiVersion: v1\nitems:\n" + asItems(untyped(nodeYAML)) + "kind: NodeList\n"
	const menu = "apiVersion: example.com/v1\nitems:\n- name: soup\n  spec: {a: 1}\n- bread\nkind: Menu\nmetadata: {name: lunch}\n"
	const logs = "==== START logs for container main of pod lab/web ====\n{ kind: \"oops\n==== END logs for container main of pod lab/web ====\n"
	return map[string]string{
		"list":                             list,
		"indented items":                   "kind: List\napiVersion: v1\nitems: # all\n\n" + indent(asItems(nodeYAML, podYAML, jobYAML), "    "),
		"bare sequence":                    asItems(nodeYAML, podYAML, jobYAML),
		"nested list":                      asList(asList(nodeYAML, podYAML), jobYAML),
		"typed list":                       documents(typedNodes, podYAML, jobYAML),
		"appended outputs":                 asList(nodeYAML) + asList(podYAML) + jobYAML,
		"JSON list":                        asJSON(list),
		"JSON stream":                      asJSON(nodeYAML) + asJSON(podYAML) + asJSON(jobYAML),
		"JSON array":                       asJSON(asItems(nodeYAML, podYAML, jobYAML)),
		"JSON nested list":                 asJSON(asList(asList(nodeYAML, podYAML), jobYAML)),
		"JSON among YAML":                  documents(nodeYAML, asJSON(podYAML), jobYAML),
		"cluster-info dump":                asJSON(typedNodes) + `{"kind": "PodList", "apiVersion": "v1", "items": [` + asJSON(untyped(podYAML)) + "]}\n" + logs + asJSON(jobYAML),
		"flow style":                       documents(`{apiVersion: v1, kind: Node, metadata: {name: node-a}, status: {allocatable: {cpu: 8, memory: 32Gi}}}`, podYAML, jobYAML),
		"JSON list with a trailing comma":  strings.Replace(asJSON(list), "}\n\t],", "},\n\t],", 1),
		"JSON list with a slip in an item": strings.Replace(asJSON(list), `"4Gi"`, `4Gi, # at most`, 1),
		"typed JSON list with a slip":      documents(strings.Replace(asJSON(typedNodes), "}\n\t],", "},\n\t],", 1), podYAML, jobYAML),
		"CR":                               strings.ReplaceAll("# saved\n"+clean, "\n", "\r"),
		"CRLF":                             crlf(list),
		"byte-order marks":                 "\uFEFF" + nodeYAML + "---\n\uFEFF" + documents(asJSON(podYAML), "\uFEFF"+jobYAML),
		"UTF-16 JSON":                      encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), asJSON(list)),
		"kubectl's warnings":               "Warning: v1 is old\n" + list + "No resources found\n",
		"JSON that is only YAML":           documents(strings.Replace(asJSON(nodeYAML), "\n}", ",\n}", 1), podYAML, jobYAML),
		"foreign items":                    documents(clean, menu, asJSON(menu), "kind: Menu\n"+strings.Replace(menu, "kind: Menu\n", "", 1), asList(menu)),
		"PowerShell":                       encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), crlf(list)),
		"Latin-1 comment":                  strings.Replace(clean, "status:", "status: # f\xfcr alle", 1),
		"gzip":                             gzipped(list),
		"no final line break":              strings.TrimSpace(clean),
		"all indented":                     indent(list, "    "),
		"empty documents":                  "---\n# nothing\n---\n{}\n---\nnull\n--- # next\n" + clean + "...\n---\n",
		"Helm output":                      "---\n# Source: chart/templates/a.yaml\n" + documents(clean, "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {a: 1, a: 2}"),
		"plain scalars":                    strings.NewReplacer(`"`, "", "1500m", "1.5", "minAvailable: 3", `minAvailable: "3"`).Replace(clean),
		"plain JSON scalars":               asJSON(strings.NewReplacer(`"true"`, "true", "1500m", "1.5", "replicas: 4", `replicas: "4"`).Replace(list)),
		"the same twice":                   documents(clean, list),
		"namespace on a node":              strings.Replace(clean, "name: node-a", "name: node-a\n  namespace: lab", 1),
		"managed fields": strings.Replace(list, "    name: web\n",
			"    managedFields:\n    - fieldsV1:\n\n        f:spec: {}\n# note\n      manager: kubectl\n    name: web\n", 1),
		"anchors across items": asList(nodeYAML,
			strings.NewReplacer("namespace: lab", "namespace: &ns lab", "- name: main", "- <<: &main {name: main}").Replace(podYAML),
			strings.NewReplacer("namespace: lab", "namespace: *ns", "- name: main", "- <<: [*main]").Replace(jobYAML)),
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	want, _ := parse(t, documents(nodeYAML, podYAML, jobYAML))
	for name, text := range savedForms() {
		t.Run(name, func(t *testing.T) {
			// A byte at a time, so that no buffer's edge matters.
			got, origin, err := cluster.Reader{Stdin: iotest.OneByteReader(strings.NewReader(text))}.Read("-")
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(lines(t, want.Cluster), lines(t, got.Cluster)); diff != "" {
				t.Error(diff)
			}
			if len(origin.WarningTexts) > 0 {
				t.Errorf("warnings: %q", origin.WarningTexts)
			}
		})
	}
}

func TestDumpReadsAsKubernetesDecodesIt(t *testing.T) {
	dump := fixture(t, fixtures.Dump)
	var list struct{ Items []json.RawMessage }
	if err := yaml.Unmarshal([]byte(dump), &list); err != nil {
		t.Fatal(err)
	}
	var objects []cluster.Object
	for _, item := range list.Items {
		o := must(cluster.Unmarshal(item))
		if cluster.KindOf(o) != cluster.KindConfigMap || o.GetName() == "volcano-scheduler-configmap" {
			objects = append(objects, o)
		}
	}
	want := lines(t, cluster.New(objects...))
	for name, text := range map[string]string{
		"YAML": dump, "JSON": asJSON(dump),
		"newer API": strings.ReplaceAll(dump, "\n  spec:\n", "\n  spec:\n    quantumPolicy: {mode: eager}\n"),
	} {
		got, origin := parse(t, text)
		if diff := cmp.Diff(want, lines(t, got.Cluster)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if len(origin.WarningTexts) > 0 || origin.HandWritten {
			t.Errorf("%s: origin = %+v", name, origin)
		}
	}
}
