package scheduler_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/vcdebug/vcdebug/cluster"
)

type document = map[string]any

// object returns a manifest. Each field is "dotted.path: YAML", and overrides those before it.
func object(apiVersion, kind, name string, fields ...string) string {
	root := document{"apiVersion": apiVersion, "kind": kind, "metadata": document{"name": name}}
	for _, field := range fields {
		path, written, _ := strings.Cut(field, ": ")
		keys, at := strings.Split(path, "."), root
		for _, key := range keys[:len(keys)-1] {
			if at[key] == nil {
				at[key] = document{}
			}
			at = at[key].(document)
		}
		var value any
		if err := yaml.Unmarshal([]byte(written), &value); err != nil {
			panic(fmt.Sprintf("%s: %v", field, err))
		}
		at[keys[len(keys)-1]] = value
	}
	manifest, err := json.Marshal(root)
	if err != nil {
		panic(err)
	}
	return string(manifest) + "\n"
}

func with(first []string, more ...string) []string { return append(first, more...) }

func node(name, allocatable string, fields ...string) string {
	return object("v1", "Node", name, with([]string{
		"status.allocatable: {pods: 110, " + allocatable + "}", "metadata.labels: {kubernetes.io/hostname: " + name + "}",
	}, fields...)...)
}

func queue(name string, fields ...string) string {
	return object("scheduling.volcano.sh/v1beta1", "Queue", name, fields...)
}

// group returns an admitted PodGroup.
func group(name string, minimum int, fields ...string) string {
	return object("scheduling.volcano.sh/v1beta1", "PodGroup", name,
		with([]string{fmt.Sprint("spec.minMember: ", minimum), "status.phase: Inqueue"}, fields...)...)
}

// pod returns a pod of the group that its name begins with.
func pod(name, requests string, fields ...string) string {
	job, _, _ := strings.Cut(name, "-")
	return object("v1", "Pod", name, with([]string{
		"metadata.annotations: {" + cluster.GroupAnnotation + ": " + job + "}", "metadata.labels: {app: " + job + "}",
		"metadata.uid: " + name, "spec.schedulerName: volcano", "spec.containers: [{name: main, image: app, resources: {requests: {" + requests + "}}}]",
	}, fields...)...)
}

func running(name, requests, node string, fields ...string) string {
	return pod(name, requests, with([]string{"spec.nodeName: " + node, "status.phase: Running"}, fields...)...)
}

func priorityClass(name string, value int) string {
	return object("scheduling.k8s.io/v1", "PriorityClass", name, fmt.Sprint("value: ", value))
}

// configured returns a configuration of actions and tiers, each tier a YAML list's items.
func configured(actions string, tiers ...string) string {
	return fmt.Sprintf("actions: %q\ntiers: [{plugins: [%s]}]\n", actions, strings.Join(tiers, "]}, {plugins: ["))
}

func input(tb testing.TB, config string, manifests ...string) cluster.Input {
	tb.Helper()
	in := parse(tb, strings.Join(manifests, ""))
	in.Setup.Config = config
	return in
}
