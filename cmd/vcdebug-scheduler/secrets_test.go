package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/trace"
)

const configWithSecrets = `# The old login was reader:canary-comment
actions: "enqueue, allocate"
tiers:
- plugins:
  - {name: gang, arguments: {key: canary-argument}}
  - name: usage
metrics: {type: prometheus, address: "%s/canary-path", elasticsearch.password: canary-key, token:canary-typo}
`

const objectsWithSecrets = `
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data: {volcano-scheduler.conf: %q, other: canary-other-key}
---
apiVersion: v1
kind: Event
metadata: {name: job.1, namespace: %s}
involvedObject: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: job, namespace: %[2]s}
type: Warning
reason: FailedCreate
message: 'Pod "job-0" is invalid: spec.containers[0].env[0].value: Invalid value: "canary-event"'
`

func TestTraceListenerAndLogHoldNoSecret(t *testing.T) {
	prometheus := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer prometheus.Close()
	config := fmt.Sprintf(configWithSecrets, strings.Replace(prometheus.URL, "://", "://canary-user:canary-url@", 1))
	r := newRig(t)
	r.addNodes(4, "a")
	job := gang{
		name: "job", pods: 2, cpus: 1, annotations: "volcano.sh/note: canary-annotation",
		spec: "initContainers: [{name: init, image: none, command: [canary-command], env: [{name: KEY, value: canary-env}]}]",
	}
	r.apply(job.yaml(), fmt.Sprintf(objectsWithSecrets, config, namespace))
	p := r.newReplica().configure(config).start()
	r.awaitRunning(job)
	p.awaitSession("the event is recorded", func(s *trace.Session) error { return same(s.Input.Cluster.Events().Len(), 1) })
	r.until("the failed poll is logged", func() error { return has(p.process.Log(), "Cannot read the nodes' load") })
	p.configure(config + "key: *canary-refused\n")
	p.awaitNote(trace.NoteConfiguration, "refused")

	served, err := trace.OpenStore(p.client().Store(t.Context()))
	r.check(err)
	status, err := get("http://" + p.served + "/v1/status")
	r.check(err)
	metrics, err := get("http://" + p.metrics + "/metrics")
	r.check(err)
	outputs := map[string]string{"the listener": contentOf(r, served), "the status": status, "the metrics": metrics}
	p.finish()
	outputs["the folder"], outputs["the log"] = contentOf(r, p.log()), p.process.Log()
	for name, output := range outputs {
		if leaks := regexp.MustCompile(`canary[\w-]*`).FindAllString(output, 5); leaks != nil {
			t.Errorf("%s holds %v", name, leaks)
		}
	}
	r.check(has(outputs["the listener"], "name: usage", "Invalid value", "job-worker-1"))
}

// contentOf returns a trace as text, since its files are compressed.
func contentOf(r *rig, log *trace.Log) string {
	var content strings.Builder
	encoder := json.NewEncoder(&content)
	r.check(encoder.Encode(log.Notes()))
	for _, summary := range log.Summaries() {
		s, err := log.Session(summary.ID)
		r.check(err)
		results, err := log.Results(summary.ID)
		r.check(err)
		r.check(encoder.Encode([]any{s, results}))
		for o := range s.Input.Cluster.All() {
			r.check(encoder.Encode(o))
		}
	}
	return content.String()
}
