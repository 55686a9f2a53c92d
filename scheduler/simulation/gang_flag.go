package simulation

import (
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

func (c *pass) planFor(o *custom.Object) operators.Plan { return operators.PlanFor(c.Base, o) }
