package source

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/vcdebug/vcdebug/cluster"
)

// The first release did not know VolumeAttachments, and its snapshots do not list the kinds read.
func TestAReleasedSnapshotIsDoubtedOnlyWhereAttachmentsCouldDecide(t *testing.T) {
	const (
		storage = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: lab, RV,
 annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: disk}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk, RV}, spec: {csi: {driver: disks, volumeHandle: h}}, status: {phase: Bound}}
---
{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: n1, RV}, spec: {drivers: [{name: disks, nodeID: n1, LIMIT}]}}`
		limit   = "allocatable: {count: 2}"
		mounted = "schedulerName: volcano, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
	)
	released := func(spec, limit string) string {
		src := open(t, piped(wholeDump("schedulerName: volcano", spec)+dumpOf(strings.Replace(storage, "LIMIT", limit, 1))))
		var saved bytes.Buffer
		must(t, cluster.WriteSnapshot(&saved, src.Input(), cluster.Origin{Kind: cluster.FromCluster, Version: "v1.15.1"}))
		return regexp.MustCompile(`,"read":\[.*?\]`).ReplaceAllString(saved.String(), "")
	}
	wantAnswer(t, open(t, piped(released("schedulerName: volcano", limit))), "")
	wantAnswer(t, open(t, piped(released(mounted, ""))), "")
	wantAnswer(t, open(t, piped(released(mounted, limit))), "Unread VolumeAttachment")
	none := fileWith(t, "{apiVersion: storage.k8s.io/v1, kind: VolumeAttachmentList, items: []}")
	wantAnswer(t, open(t, piped(released(mounted, limit), none)), "")
}
