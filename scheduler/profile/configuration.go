package profile

import "strings"

// Configuration is what a release knows and is installed with.
type Configuration struct {
	// HelmConfig has the effect of the configuration that the Helm chart
	// installs, and BuiltinConfig that of giving the scheduler no file.
	HelmConfig, BuiltinConfig string
	// Lacks names the actions, plugins and arguments that the release does not know.
	Lacks []string

	ChartShipsCapacity bool
}

func (c *Configuration) rows() []row {
	return []row{
		{field: &c.ChartShipsCapacity, in: "1.10", at: "v1.10.2 /installer/helm/chart/volcano/config/volcano-scheduler.conf capacity",
			says: "The Helm chart configures `capacity` in place of `proportion`, so queues' weights do nothing."},
	}
}

func (c *Configuration) helmConfig() string {
	if c.ChartShipsCapacity {
		return strings.Replace(helmConfig, "proportion", "capacity", 1)
	}
	return helmConfig
}

const helmConfig = `actions: "enqueue, allocate, backfill"
tiers:
- plugins:
  - name: priority
  - name: gang
    enablePreemptable: false
  - name: conformance
- plugins:
  - name: overcommit
  - name: drf
    enablePreemptable: false
  - name: predicates
  - name: proportion
  - name: nodeorder
  - name: binpack
`

const builtinConfig = `actions: "enqueue, allocate, backfill"
tiers:
- plugins:
  - name: priority
  - name: gang
  - name: conformance
- plugins:
  - name: overcommit
  - name: drf
  - name: predicates
  - name: proportion
  - name: nodeorder
`
