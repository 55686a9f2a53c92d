package simulation

import (
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/scheduler/simulation/operators"
)

// PlanFor returns what o's operator makes of it in their cluster.
func (c *Controllers) PlanFor(o *custom.Object) operators.Plan {
	return c.firstPass(c.input).planFor(o)
}

func (c *pass) planFor(o *custom.Object) operators.Plan { return operators.PlanFor(c.Base, o) }
