package cluster_test

import (
	"encoding/json"
	"fmt"
	"testing"

	vcscheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/vcdebug/vcdebug/cluster"
)

func TestQueueWalks(t *testing.T) {
	var objects []cluster.Object
	for name, parent := range map[string]string{"root": "", "top": "", "leaf": "top", "stray": "gone", "x": "y", "y": "x", "self": "self"} {
		queue := &vcscheduling.Queue{Spec: vcscheduling.QueueSpec{Parent: parent}}
		queue.Name = name
		objects = append(objects, queue)
	}
	c := cluster.New(objects...)
	names := func(queues []*vcscheduling.Queue) (all string) {
		for _, queue := range queues {
			all += "/" + queue.Name
		}
		return all
	}
	for name, want := range map[string]string{"leaf": "/leaf/top/root", "stray": "/stray", "x": "/x/y", "self": "/self", "gone": ""} {
		expect(t, "up from "+name, names(c.QueueChain(name)), want)
	}
	for name, want := range map[string]string{"root": "/top", "top": "/leaf", "self": "", "gone": "/stray"} {
		expect(t, "down from "+name, names(c.ChildQueues(name)), want)
	}
}

func TestOwnerChain(t *testing.T) {
	const owners = `
{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "uid": "new", "resourceVersion": "1"}}
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p", "ownerReferences": [%s]}, "spec": {"containers": [{"name": "c"}]}}`
	const web, set = `{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"`, `{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-1"`
	for refs, want := range map[string]string{
		web + `, "uid": "new"}`:                             "[Pod default/p Deployment default/web]",
		web + `, "uid": "old"}`:                             "[Pod default/p]",
		set + `}`:                                           "[Pod default/p ReplicaSet default/web-1 Deployment default/web]",
		set + `},` + web + `}`:                              "[Pod default/p]",
		set + `},` + web + `, "controller": true}`:          "[Pod default/p Deployment default/web]",
		`{"apiVersion": "v1", "kind": "Node", "name": "n"}`: "[Pod default/p]",
		`{"apiVersion": "v1", "kind": "Pod", "name": "p"}`:  "[Pod default/p]",
	} {
		in, _ := parse(t, fmt.Sprintf(owners, refs))
		expect(t, refs, fmt.Sprint(in.Cluster.OwnerChain(cluster.KindPod.Named("default/p"))), want)
	}
}

func TestWarningsStayStringsAndKeepTheirCodes(t *testing.T) {
	var origin cluster.Origin
	if err := json.Unmarshal([]byte(`{"kind":"files","warnings":["old"]}`), &origin); err != nil {
		t.Fatal(err)
	}
	origin.Warn(cluster.WarnPaged, "new", "")
	expect(t, "JSON", string(must(json.Marshal(origin))), `{"kind":"files","warnings":["old","new"],"warningCodes":["","Paged"]}`)
	expect(t, "others", origin.WarningsExcept(cluster.WarnPaged).WarningTexts, []string{"old"})
}
