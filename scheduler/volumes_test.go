package scheduler_test

import (
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/session"
	"github.com/vcdebug/vcdebug/trace"
)

const (
	zoneA       = "metadata.labels: {topology.kubernetes.io/zone: a}"
	zoneB       = "metadata.labels: {topology.kubernetes.io/zone: b}"
	onlyInB     = "spec.nodeAffinity.required.nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [b]}]}]"
	staticOnly  = "kubernetes.io/no-provisioner"
	anyAccess   = "spec.accessModes: [ReadWriteOnce]"
	justFilters = "{name: predicates}"
)

var twoZones = node("n1", "cpu: 4", zoneA) + node("n2", "cpu: 4", zoneB)

func class(provisioner string, fields ...string) string {
	return object("storage.k8s.io/v1", "StorageClass", "late", with([]string{"provisioner: " + provisioner, "volumeBindingMode: WaitForFirstConsumer"}, fields...)...)
}

func claim(name string, fields ...string) string {
	return object("v1", "PersistentVolumeClaim", name,
		with([]string{fromServer, "metadata.namespace: default", anyAccess, "spec.storageClassName: late", "spec.resources.requests.storage: 1Gi"}, fields...)...)
}

func boundClaim(name string) string {
	return claim(name, "spec.volumeName: "+name, `metadata.annotations: {pv.kubernetes.io/bind-completed: "yes"}`)
}

func volume(name, size string, fields ...string) string {
	return object("v1", "PersistentVolume", name,
		with([]string{anyAccess, "spec.storageClassName: late", "spec.capacity.storage: " + size, "status.phase: Available"}, fields...)...)
}

func mounting(claim string) string {
	return "spec.volumes: [{name: data, persistentVolumeClaim: {claimName: " + claim + "}}]"
}

func runWithVolumes(t *testing.T, manifests ...string) *scheduler.Result {
	in := input(t, configured("allocate", base, justFilters), append(manifests, twoZones)...)
	in.Setup.IgnoredProvisioners = []string{staticOnly, "disks.example.com"}
	return run(t, in)
}

func TestAClaimThatNoNodeCanSettleRejectsThePod(t *testing.T) {
	for want, storage := range map[string]string{
		"ClaimMissing data":  "",
		"ClaimUnbound data":  claim("data"),
		"ClaimUnusable data": claim("data", "status.phase: Lost"),
		"VolumeMissing data": boundClaim("data"),
	} {
		r := runWithVolumes(t, storage, group("a", 1), pod("a-0", "cpu: 1", mounting("data")))
		expect(t, "the rejections", rejectionsAt(r, trace.PointPrePredicate), []string{"predicates " + want})
	}
}

func TestVolumesRefuseNodes(t *testing.T) {
	for want, storage := range map[string]string{
		"VolumeAffinity data": boundClaim("data") + volume("data", "1Gi", onlyInB),
		"VolumeZone data":     boundClaim("data") + volume("data", "1Gi", "metadata.labels: {failure-domain.beta.kubernetes.io/zone: b__c}"),
		"NoVolumeToBind data": claim("data") + class("disks.example.com", "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [b]}]}]"),
	} {
		r := runWithVolumes(t, storage, group("a", 1), pod("a-0", "cpu: 1", mounting("data")))
		expect(t, "the refusals", refusalsOf(tableOf(t, r, "a-0")), []string{want, ""})
	}
}

func TestEachWaitingClaimTakesTheSmallestVolumeLeft(t *testing.T) {
	r := runWithVolumes(t, class(staticOnly), claim("x"), claim("w"), claim("z"),
		volume("large", "9Gi"), volume("small", "2Gi"), volume("tiny", "1Mi"),
		// This gang takes a volume, fails, and must give it back.
		group("a", 2), pod("a-0", "cpu: 1", mounting("z")), pod("a-1", "cpu: 9"),
		group("b", 1), pod("b-0", "cpu: 1", mounting("x")), pod("b-1", "cpu: 1", mounting("w")), pod("b-2", "cpu: 1", mounting("z")))
	expect(t, "the outcome", outcome(r), "b-0→n1 b-1→n1")
	expect(t, "the first binding", r.Binds[0].Volumes, []session.VolumeBinding{{Claim: "x", Volume: "small"}})
	expect(t, "the second binding", r.Binds[1].Volumes, []session.VolumeBinding{{Claim: "w", Volume: "large"}})
}

func TestAWaitingClaimTakesNoVolumeThatLacksItsAccessMode(t *testing.T) {
	const shared = "spec.accessModes: [ReadWriteMany]"
	r := runWithVolumes(t, class(staticOnly), claim("x", shared), claim("z", shared), volume("small", "2Gi"), volume("large", "9Gi", shared),
		group("a", 1), pod("a-0", "cpu: 1", mounting("x")), pod("a-1", "cpu: 1", mounting("z")))
	expect(t, "the outcome", outcome(r), "a-0→n1")
	expect(t, "the binding", r.Binds[0].Volumes, []session.VolumeBinding{{Claim: "x", Volume: "large"}})
}

func TestAClaimIsProvisionedForOneNode(t *testing.T) {
	r := runWithVolumes(t, class("disks.example.com"), claim("data"),
		group("a", 1), pod("a-0", "cpu: 3", mounting("data")), pod("a-1", "cpu: 3", mounting("data")))
	expect(t, "the binding", r.Binds[0].Volumes, []session.VolumeBinding{{Claim: "data"}})
	expect(t, "the refusals", refusalsOf(tableOf(t, r, "a-1")), []string{"Insufficient cpu", "NoVolumeToBind data"})
}

func TestVolcanoTakesNoProvisionerForADriver(t *testing.T) {
	r := run(t, input(t, configured("allocate", base, justFilters), node("n1", "cpu: 4"),
		class(staticOnly), claim("data"), volume("disk", "1Gi"), group("a", 1), pod("a-0", "cpu: 1", mounting("data"))))
	expect(t, "the refusals", refusalsOf(tableOf(t, r, "a-0")), []string{"Insufficient attachable-volumes-csi-" + staticOnly})
}

func TestAnAttachLimitCountsASharedVolumeOnce(t *testing.T) {
	const onDriver = "spec.csi: {driver: disks.example.com, volumeHandle: h}"
	r := runWithVolumes(t, object("storage.k8s.io/v1", "CSINode", "n1", "spec.drivers: [{name: disks.example.com, nodeID: n1, allocatable: {count: 1}}]"),
		boundClaim("x"), volume("x", "1Gi", onDriver), boundClaim("z"), volume("z", "1Gi", onDriver), running("old-0", "cpu: 1", "n1", mounting("x")),
		group("a", 1), pod("a-0", "cpu: 1", mounting("x")), pod("a-1", "cpu: 1", mounting("z")))
	expect(t, "the outcome", outcome(r), "a-0→n1 a-1→n2")
	expect(t, "the refusals", refusalsOf(tableOf(t, r, "a-1")), []string{"VolumeCount disks.example.com", ""})
}

func TestAVolumeAttachmentTakesASlotWithoutItsPod(t *testing.T) {
	const onDriver = "spec.csi: {driver: disks.example.com, volumeHandle: h}"
	attachment := func(volume string) string {
		return object("storage.k8s.io/v1", "VolumeAttachment", "of-"+volume,
			"spec: {attacher: disks.example.com, nodeName: n1, source: {persistentVolumeName: "+volume+"}}")
	}
	with := func(limit string, more ...string) cluster.Input {
		in := input(t, configured("allocate, preempt", "{name: priority}", justFilters), append(more, node("n1", "cpu: 2"),
			object("storage.k8s.io/v1", "CSINode", "n1", "spec.drivers: [{name: disks.example.com, nodeID: n1, allocatable: {count: "+limit+"}}]"),
			boundClaim("x"), volume("x", "1Gi", onDriver), boundClaim("z"), volume("z", "1Gi", onDriver),
			priorityClass("high", 9), group("a", 1, "spec.priorityClassName: high"), pod("a-0", "cpu: 1", mounting("z")))...)
		in.Setup.Safeguards = cluster.AllSafeguards()
		return in
	}
	user := running("old-0", "cpu: 1", "n1", mounting("x"))
	expect(t, "with a leftover", outcome(run(t, with("1", attachment("x")))), "")
	expect(t, "with one of a volume that is gone", outcome(run(t, with("1", attachment("gone")))), "a-0→n1")
	expect(t, "with one that a pod uses", outcome(run(t, with("2", attachment("x"), user))), "a-0→n1")
	expect(t, "with one that a victim uses", outcome(run(t, with("1", attachment("x"), user, group("old", 1)))), "a-0⇢n1 old-0✗")

	full := with("1", attachment("x"))
	for _, gone := range []cluster.Key{{Kind: cluster.KindAttachment, Name: "of-x"}, {Kind: cluster.KindVolume, Name: "x"}} {
		freed := full
		freed.Cluster = full.Cluster.Apply(cluster.Delta{Remove: []cluster.Key{gone}})
		fork, err := prepare(t, full).Fork(freed)
		must(t, err)
		expect(t, "without "+gone.String(), outcome(fork.Run(scheduler.Options{})), "a-0→n1")
	}
}
