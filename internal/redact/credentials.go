package redact

import "github.com/vcdebug/vcdebug/cluster"

// Credentials returns the input with its configuration trimmed, and whether
// anything was left out.
func Credentials(in cluster.Input) (cluster.Input, bool) {
	var configMaps cluster.Delta
	for configMap := range in.Cluster.ConfigMaps().All() {
		configMaps.Put = append(configMaps.Put, cluster.Shareable(configMap))
	}
	in.Setup.Config, in.Cluster = cluster.TrimConfig(in.Setup.Config), in.Cluster.Apply(configMaps)
	return in, !cluster.ConfigIsWhole(in.Setup.Config)
}
