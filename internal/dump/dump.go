// Package dump says how to save a cluster with kubectl.
package dump

// Command saves every kind that an answer may need. Volcano's queues and
// PodGroups are spelt out, because other projects serve the same names.
const Command = "kubectl get nodes,pods,queues.scheduling.volcano.sh,podgroups.scheduling.volcano.sh,vcjob," +
	"cm,pc,ns,quota,events,pv,pvc,sc,csinodes,volumeattachments,pdb,deploy,rs,sts,jobs.batch,svc,rc -A -o yaml > cluster.yaml"
