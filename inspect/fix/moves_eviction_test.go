package fix_test

import (
	"fmt"
	"testing"
)

func TestAGangMayReclaimOnceItsQueueDeservesEnough(t *testing.T) {
	reclaiming := func(plugin string) string {
		return config("allocate, backfill", "allocate, backfill, reclaim", "  - name: overcommit\n", "", "name: proportion", plugin,
			"name: gang", "name: gang\n    enableReclaimable: false", "name: conformance", "name: conformance\n    enableReclaimable: false")
	}
	flat, tree := reclaiming("name: capacity"), reclaiming("name: capacity\n    enableHierarchy: true")
	full := []string{node("a", "cpu: 8", ""), inState("phase: Running", group("borrower", "minMember: 1, queue: red"))}
	for i := range 8 {
		full = append(full, inState("phase: Running", pod(fmt.Sprint("borrower-", i), "borrower", "cpu: 1", "nodeName: a")))
	}
	full = append(full, vcjob("job", task("worker", 6, "cpu: 1"), "queue: blue"), inState("phase: Inqueue",
		ownedBy("batch.volcano.sh/v1alpha1", "Job", "job", group("job", "minMember: 6, queue: blue"))))
	const raise = `Raise what queue blue deserves to 6 cpu`
	checkAll(t,
		promise{
			name: "nobody else deserves it", offers: raise + `\n`,
			objects: with(full, flat, queue("blue", "deserved: {cpu: 4}"), queue("red", "deserved: {cpu: 1}")),
		},
		promise{
			name: "the lender does", offers: raise + `, and lower that of red to 2 cpu\n`,
			objects: with(full, flat, queue("blue", "deserved: {cpu: 4}"), queue("red", "deserved: {cpu: 4}")),
		},
		promise{
			name: "within a parent", offers: raise + `, and lower that of red to 1 cpu\n`,
			objects: with(full, tree, queue("dept", "deserved: {cpu: 7}"),
				queue("blue", "parent: dept, deserved: {cpu: 4}"), queue("red", "parent: dept, deserved: {cpu: 3}")),
		},
	)
}

func TestAGangGoesBeforeTheYoungerJobThatTakesItsRoom(t *testing.T) {
	created := func(day int, manifest string) string {
		return withMeta(manifest, fmt.Sprintf(`creationTimestamp: "2026-01-0%dT00:00:00Z"`, day))
	}
	cluster := []string{
		small, config(), created(1, inState("phase: Running", group("pair", "minMember: 2"))),
		pod("pair-0", "pair", "cpu: 2", "nodeName: a"), pod("pair-1", "pair", "cpu: 2"),
		created(2, inState("phase: Inqueue", group("filler", "minMember: 1"))), pod("filler-0", "filler", "cpu: 2"),
	}
	checkAll(t,
		promise{name: "by the plugin", job: "pair", objects: cluster, offers: `^Set enableJobOrder to false on drf`},
		promise{name: "by a class", job: "pair", objects: with(cluster, class("high", 100)), offers: `^Give the job the PriorityClass high`},
	)
}
