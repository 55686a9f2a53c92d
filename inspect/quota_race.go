package inspect

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/inspect/workload"
	"github.com/vcdebug/vcdebug/internal/lists"
	"github.com/vcdebug/vcdebug/internal/text"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// doubtQuotaRace withholds Schedulable from a job whose pods a quota refuses if those of
// other jobs are created first. Volcano's controller works on Jobs in parallel.
func (d *diagnosis) doubtQuotaRace() {
	if d.answer.State != Schedulable || !d.synthesized {
		return
	}
	if why := d.shared.races.get(d.w.Owner.Namespace, d.in.quotaRaces)[d.w.Group]; why != "" {
		d.doubt(why)
	}
}

// quotaRaces says, for each job of a namespace whose pods are about to be created, which quota lacks room for them all.
func (in *Inspector) quotaRaces(namespace string) map[string]string {
	quotas := in.cluster.ResourceQuotas().In(namespace)
	if quotas.Len() == 0 {
		return nil
	}
	var jobs []string
	pods := map[string][]*cluster.Pod{}
	for group := range in.cluster.PodGroups().In(namespace).All() {
		job := cluster.NameOf(group)
		if !slices.ContainsFunc(in.scheduler.JobPods(job), (*cluster.Pod).Active) &&
			(workload.IsAdmitted(group.Status.Phase) || in.outline().Job(job).Admitted) {
			jobs, pods[job] = append(jobs, job), in.controllers.PodsFor(group)
		}
	}
	races := map[string]string{}
	for quota := range quotas.All() {
		takes, total := map[string]cluster.Resources{}, corev1.ResourceList{}
		for _, job := range jobs {
			taken := in.usageIfFirst(quota, pods[job])
			takes[job] = cluster.ResourcesOf(taken)
			cluster.AddTo(total, taken, 1)
		}
		used, hard := quotaAmounts(quota)
		for _, l := range failedSums(cluster.ResourcesOf(total), used, hard) {
			rivals := lists.Filter(jobs, func(job string) bool { return takes[job].Of(l.Resource) > 0 })
			names := lists.Map(rivals, func(job string) string { return ownerName(in.jobRef(job)) })
			why := fmt.Sprintf("%s race to create their pods, and ResourceQuota %s has too little %s for them all",
				text.List(names, maxNames), quota.Name, l.Resource)
			for _, job := range rivals {
				races[job] = why
			}
		}
	}
	return races
}

// usageIfFirst returns what pods would use of a quota, if it were theirs alone until it refused one.
func (in *Inspector) usageIfFirst(quota *corev1.ResourceQuota, pods []*cluster.Pod) corev1.ResourceList {
	taken := corev1.ResourceList{}
	used, hard := quotaAmounts(quota)
	for _, alike := range byTemplate(pods) {
		if len(in.controllers.Refusals(alike[0])) > 0 {
			continue
		}
		usage := admission.QuotaUsage(quota, alike[0])
		for range alike {
			if cluster.AddTo(taken, usage, 1); len(failedSums(cluster.ResourcesOf(taken), used, hard)) > 0 {
				cluster.AddTo(taken, usage, -1)
				break
			}
		}
	}
	return taken
}
