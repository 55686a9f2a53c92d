package operators

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/admission"
)

// faults collects the rules of its operator that a workload breaks.
type faults []*admission.Refusal

// add notes one if broken is set. The reason completes a sentence that begins with the field.
func (f *faults) add(broken bool, at custom.Path, reason string, args ...any) {
	if broken {
		*f = append(*f, &admission.Refusal{
			Rule: admission.FieldValue, Field: string(at), Reason: string(at) + " " + fmt.Sprintf(reason, args...), Place: admission.Place{Task: admission.NoTask},
		})
	}
}

// checkName is for a workload that its operator names a Service after.
func (f *faults) checkName(o *custom.Object, longest int) {
	f.add(len(o.Name) > longest || len(validation.IsDNS1035Label(o.Name)) > 0, "metadata.name",
		"must begin with a letter, and have at most %d of a-z, 0-9 and -", longest)
}

func (f *faults) checkRoleName(role custom.Role, allowed ...string) {
	f.add(!slices.Contains(allowed, role.Name), role.At, "must be called %s", strings.Join(allowed, " or "))
}

func (f *faults) checkContainers(role custom.Role) {
	f.add(role.Template == nil || len(role.Template.Spec.Containers) == 0, role.At.Below(role.Fields.Template), "needs a container")
}
