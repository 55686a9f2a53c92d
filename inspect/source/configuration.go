package source

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/live"
	"github.com/vcdebug/vcdebug/scheduler"
	schedulerconfig "github.com/vcdebug/vcdebug/scheduler/config"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

// A configuration is the scheduler's configuration file as the cluster holds it.
type configuration struct {
	// caveat says why the configuration in force is unknown. text is then empty, or the last that was seen.
	text, caveat string
	// given is set if text is the user's, and not the cluster's.
	given bool
	// configMap and key say where the file is, if that is known.
	configMap cluster.Key
	key       string

	object cluster.Object
	// changed is when the ConfigMap was last written, or zero if it does not tell.
	changed time.Time
}

// unknown returns config with the reason why the one in force is not known.
func (config configuration) unknown(format string, args ...any) configuration {
	config.caveat = fmt.Sprintf(format, args...)
	return config
}

// readConfiguration reads the file that a scheduler mounts. With no scheduler,
// it looks for a ConfigMap of the usual name.
func readConfiguration(ctx context.Context, client *live.Client, d *deployment) (config configuration, err error) {
	if d == nil {
		return usualConfiguration(ctx, client)
	}
	mount, mounted := d.ConfigMount()
	switch file := d.ConfigFile; {
	case file == "" && d.HidesFlags():
		return config.unknown("A script or a variable may give the scheduler its configuration."), nil
	case file == "":
		return configuration{text: profile.Default().BuiltinConfig}, nil
	case !mounted:
		return config.unknown("The scheduler's configuration, %s, does not come from a ConfigMap.", file), nil
	}
	config.configMap, config.key = cluster.Key{Kind: cluster.KindConfigMap, Namespace: d.Namespace, Name: mount.ConfigMap}, mount.Key
	return config.reload(ctx, client)
}

// reload reads the ConfigMap again, if there is one.
func (config configuration) reload(ctx context.Context, client *live.Client) (configuration, error) {
	where := config.configMap
	if where.Name == "" {
		return config, nil
	}
	config = configuration{configMap: where, key: config.key}
	switch o, err := client.Get(ctx, live.Query{Kind: where.Kind, Namespace: where.Namespace}, where.Name); {
	case apierrors.IsForbidden(err):
		return config.unknown("You may not read the scheduler's configuration, %s.", where), nil
	case apierrors.IsNotFound(err):
		return config.unknown("The scheduler's configuration, %s, does not exist, so an older one may be in force.", where), nil
	case err != nil:
		return config, err
	default:
		return config.from(o.(*corev1.ConfigMap)), nil
	}
}

func usualConfiguration(ctx context.Context, client *live.Client) (config configuration, err error) {
	whole := func(o cluster.Object) cluster.Object { return o }
	q := live.Query{Kind: cluster.KindConfigMap, Fields: "metadata.name=" + cluster.UsualConfigMap, Keep: whole}
	none := config.unknown("You may not read the scheduler's configuration.")
	for _, q.Namespace = range append([]string{metav1.NamespaceAll}, usualNamespaces...) {
		found, err := client.List(ctx, q)
		if err == nil {
			none = config.unknown("The scheduler's configuration was not found.")
		} else if !apierrors.IsForbidden(err) {
			return config, err
		}
		if len(found) == 1 {
			configMap := found[0].(*corev1.ConfigMap)
			key := cluster.ConfigKeyIn(configMap.Data)
			if _, found := configMap.Data[key]; !found {
				return config.unknown("Nothing says which key of %s the scheduler reads.", cluster.KeyOf(configMap)), nil
			}
			return configuration{configMap: cluster.KeyOf(configMap), key: key}.from(configMap), nil
		}
	}
	return none, nil
}

// from takes the ConfigMap's file if Volcano would.
func (config configuration) from(configMap *corev1.ConfigMap) configuration {
	text, found := configMap.Data[config.key]
	var problem string
	switch _, err := scheduler.ParseConfig(cluster.Setup{Config: text}); {
	case !found:
		problem = "it has no key " + config.key
	case strings.TrimSpace(text) == "":
		problem = "it names no action"
	case err != nil:
		problem, config.object = err.Error(), cluster.Trim(configMap) // A fix can correct it.
	default:
		config.text, config.object = text, cluster.Trim(configMap)
		for _, write := range configMap.ManagedFields {
			if write.Time != nil && write.Time.After(config.changed) {
				config.changed = write.Time.Time
			}
		}
		return config
	}
	return config.unknown("%s", refusalCaveat(config.configMap, problem))
}

// apply returns the input with this configuration.
func (config configuration) apply(in cluster.Input) cluster.Input {
	in.Setup.Config, in.Setup.ConfigMap = config.text, cluster.Key{}
	// Fixes edit the usual key, so they must not be aimed at any other.
	if config.object != nil && config.key == cluster.ConfigKey {
		in.Setup.ConfigMap = config.configMap
		in.Cluster = in.Cluster.Apply(cluster.Delta{Put: []cluster.Object{config.object}})
	}
	return in
}

// parsed is empty if the user has given a text that a session will refuse.
func (config configuration) parsed() *schedulerconfig.Config {
	parsed, _ := scheduler.ParseConfig(cluster.Setup{Config: config.text})
	return cmp.Or(parsed, new(schedulerconfig.Config))
}

// runsOnVolcano reports whether stock Volcano is taken to run this
// configuration. The scheduler may be nil.
func (config configuration) runsOnVolcano(d *deployment) bool {
	return !config.given && (d == nil || !d.Ours)
}

// caveats says how the scheduler may read its configuration otherwise than a re-run.
func (config configuration) caveats(d *deployment) []string {
	caveats := []string{config.caveat}
	if config.text == "" {
		caveats[0] += " The Helm chart's default stands in."
	}
	if config.runsOnVolcano(d) {
		for _, plugin := range config.parsed().AddedPlugins() {
			caveats = append(caveats, fmt.Sprintf("Stock Volcano has no plugin %s and skips it, but the re-run applies it.", plugin))
		}
	}
	return caveats
}

// doubts says why this may not be the configuration in force. The scheduler may be nil.
func (config configuration) doubts(d *deployment, objects *cluster.Cluster) []cluster.Doubt {
	if config.given || config.configMap.Name == "" || d == nil {
		return nil
	}
	name := config.configMap.Namespace + "/" + config.configMap.Name
	mount, _ := d.ConfigMount()
	if config.text != "" && mount.Frozen && (config.changed.IsZero() || !d.startedAfter(config.changed, objects)) {
		return []cluster.Doubt{{Code: cluster.DoubtStaleConfiguration, Subject: name}}
	}
	return nil
}
