package draft

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation"
)

// test returns the operation that fails unless path holds value. The zero
// value stands for none, as the API leaves it out.
func test[T any](path string, value T) operation {
	if v := reflect.ValueOf(value); !v.IsValid() || v.IsZero() {
		return operation{Op: "test", Path: path, Value: json.RawMessage("null")}
	}
	return operation{Op: "test", Path: path, Value: value}
}

// versioned reports whether a version tells of o's edits alone. A pod's, a
// quota's and an operator's object's moves with its status. So does a PodGroup's,
// which Volcano rewrites every minute once it has given it a condition.
func versioned(o cluster.Object) bool {
	switch o := o.(type) {
	case *corev1.Pod, *cluster.Pod, *corev1.ResourceQuota, *cluster.Owner:
		return false
	case *vcscheduling.PodGroup:
		return len(o.Status.Conditions) == 0
	}
	return true
}

// unedited returns the tests that fail once o has been made anew or, if it is
// [versioned], edited. Only what an API server held can be tested so.
func unedited(o cluster.Object) (tests []operation) {
	if !simulation.Served(o) {
		return nil
	}
	if o.GetUID() != "" {
		tests = append(tests, test("/metadata/uid", o.GetUID()))
	}
	switch {
	case !versioned(o):
		return tests
	case o.GetGeneration() > 0:
		return append(tests, test("/metadata/generation", o.GetGeneration()))
	}
	return append(tests, test("/metadata/resourceVersion", o.GetResourceVersion()))
}

// noFurther returns the tests that fail once o has got further, so that ending
// it would lose more than the fix says.
func noFurther(o cluster.Object) []operation {
	switch o := o.(type) {
	case *cluster.Pod:
		return []operation{test("/spec/nodeName", o.Node)}
	case *vcscheduling.PodGroup:
		if o.Status.Phase != "" {
			return []operation{test("/status/phase", o.Status.Phase)}
		}
	case *vcbatch.Job:
		if o.Status.State.Phase != "" {
			return []operation{test("/status/running", o.Status.Running), test("/status/succeeded", o.Status.Succeeded)}
		}
	case *batchv1.Job:
		return []operation{test("/status/ready", o.Status.Ready), test("/status/succeeded", o.Status.Succeeded)}
	}
	return nil
}

// check has the script begin by testing that objects are as they were read.
func (s *script) check(keys ...cluster.Key) {
	if s.checkPods(keys) {
		return
	}
	for _, key := range keys {
		o := s.in.Cluster.Get(key)
		if o != nil && simulation.Served(o) {
			tests := unedited(o)
			if !versioned(o) || o.GetGeneration() > 0 { // A resourceVersion covers the status too.
				tests = append(tests, noFurther(o)...)
			}
			s.checkThat(key, tests)
		}
		s.checkProgress(key)
		// Any other owner's progress shows in its PodGroup.
		if group, found := s.groupOf[key]; found && group != key && noFurther(o) == nil {
			s.check(group)
		}
	}
}

// checkProgress tests that a described workload has got no further, by its status and its waiting pods.
// Its version will not do: an operator may rewrite the status all the time.
func (s *script) checkProgress(key cluster.Key) {
	o, ok := s.in.Cluster.Get(key).(*custom.Object)
	if !ok || !simulation.Served(o) {
		return
	}
	var format, read string
	if o.Description().HasConditions() {
		conditions, _ := custom.Get[[]custom.Condition](o, "status.conditions")
		holding := lists.Filter(conditions, func(c custom.Condition) bool { return c.Status == corev1.ConditionTrue })
		format = `{.status.conditions[?(@.status=="True")].type}`
		read = strings.Join(lists.Map(holding, func(c custom.Condition) string { return string(c.Type) }), " ")
	}
	if field := cmp.Or(o.Description().Completed.Field, o.Description().Failed.Field); field != "" {
		state, _ := custom.Get[string](o, field)
		format, read = format+"/{."+string(field)+"}", read+"/"+state
	}
	s.checkPrinted([]cluster.Key{key}, format, read, "its state has changed")
	waiting := lists.Filter(podsAmong(s.ownership.Dependents(key)), (*cluster.Pod).Waiting)
	s.check(lists.Map(waiting, func(pod *cluster.Pod) cluster.Key { return cluster.KeyOf(pod) })...)
}

// checkPrinted tests what kubectl prints of objects in a JSONPath format.
func (s *script) checkPrinted(keys []cluster.Key, format, read, otherwise string) {
	now := s.kubectl.command("get", s.target(keys...), flags("-o", "jsonpath="+format))
	s.add(checking, fmt.Sprintf(`{ test "$(%s)" = %s || { echo 'error: %s' >&2; false; }; }`, now, text.Quote(read), otherwise))
}

// checkPods tests the UIDs and nodes of several pods in one command, and reports
// whether it could. A JSON patch would take a command for each pod of a gang.
func (s *script) checkPods(keys []cluster.Key) bool {
	if len(keys) < 2 {
		return false
	}
	var read strings.Builder
	for _, key := range slices.SortedFunc(slices.Values(keys), func(a, b cluster.Key) int { return cmp.Compare(a.Name, b.Name) }) {
		pod, ok := s.in.Cluster.Get(key).(*cluster.Pod)
		if !ok || !simulation.Served(pod) || pod.UID == "" {
			return false
		}
		fmt.Fprintf(&read, "%s@%s ", pod.UID, pod.Node)
	}
	s.checkPrinted(keys, "{range .items[*]}{.metadata.uid}@{.spec.nodeName} {end}", read.String(), "the pods have changed")
	return true
}

// checkWritten tests that the cluster has the values which a manifest gives and a
// patch replaces. They are compared as text, since the manifest may have been
// applied with 4 for "4", which a JSON patch tells apart.
func (s *script) checkWritten(keys []cluster.Key) {
	for _, key := range keys {
		if before := s.byKey[key].before; simulation.Served(before) || cluster.Implied(before) {
			continue
		}
		for _, edit := range s.merged[key] {
			switch edit.old.(type) {
			case string, float64, bool:
				condition := fmt.Sprintf("jsonpath={%s}=%v", asJSONPath.Replace(edit.Path), edit.old)
				s.run(checking, "wait", s.target(key), flags("--for", condition, "--timeout", "0"))
			}
		}
	}
}

// asJSONPath rewrites a JSON pointer.
var asJSONPath = strings.NewReplacer(".", `\.`, "/", ".", "~1", "/", "~0", "~")

func (s *script) checkThat(key cluster.Key, tests []operation) {
	if len(tests) > 0 {
		s.checked = batched(s.checked, update, key, patch{"json", s.encoded(tests)})
	}
}

// writeChecks tests a copy, since kubectl delete takes no precondition.
func (s *script) writeChecks() {
	for _, b := range s.checked {
		s.add(checking, s.kubectl.command("get", s.target(b.keys...), flags("-o", "json"))+" | "+patchLocally("-", b.patches[0], "name"))
	}
}
