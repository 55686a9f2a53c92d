package custom

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vcbatch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
)

// Volcano's own kinds that make Jobs, and what a flow makes them of.
var (
	CronJob     = metav1.TypeMeta{APIVersion: "batch.volcano.sh/v1alpha1", Kind: "CronJob"}
	JobFlow     = metav1.TypeMeta{APIVersion: "flow.volcano.sh/v1alpha1", Kind: "JobFlow"}
	JobTemplate = metav1.TypeMeta{APIVersion: "flow.volcano.sh/v1alpha1", Kind: "JobTemplate"}
)

// CronJobSpec is that of Volcano's CronJob.
type CronJobSpec struct {
	Schedule          Schedule                  `json:"schedule,omitzero"`
	ConcurrencyPolicy vcbatch.ConcurrencyPolicy `json:"concurrencyPolicy,omitzero"`
	Suspend           *bool                     `json:"suspend,omitzero"`
	JobTemplate       vcbatch.JobTemplateSpec   `json:"jobTemplate,omitzero"`
}

// A Schedule is in the syntax of cron.
type Schedule string

// Suspended reports whether it starts no more runs. Those under way go on, unlike a suspended job's pods.
func (s *CronJobSpec) Suspended() bool { return s.Suspend != nil && *s.Suspend }

// JobFlowSpec is that of Volcano's JobFlow. Its controller heeds neither a step's patch nor its probe.
type JobFlowSpec struct {
	Flows []FlowStep `json:"flows,omitzero"`
}

// A FlowStep runs the JobTemplate of its name.
type FlowStep struct {
	Name      string `json:"name"`
	DependsOn *struct {
		Targets []string `json:"targets,omitzero"`
	} `json:"dependsOn,omitzero"`
}

// Targets returns the steps that must complete first.
func (s FlowStep) Targets() []string {
	if s.DependsOn == nil {
		return nil
	}
	return s.DependsOn.Targets
}

// MakesVolcanoJobs reports whether o is Volcano's CronJob or JobFlow.
func (o *Object) MakesVolcanoJobs() bool {
	return o.DescribedAs == nil && (o.TypeMeta == CronJob || o.TypeMeta == JobFlow)
}
