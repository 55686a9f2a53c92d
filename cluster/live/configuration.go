package live

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/scheduler"
	"github.com/vcdebug/vcdebug/scheduler/profile"
)

const assumed = "The Helm chart's default stands in."

// Configuration is the scheduler's configuration file as the cluster holds it.
type Configuration struct {
	// Text is empty if the configuration in force is unknown.
	Text string
	// ConfigMap and Key say where the file is, if that is known.
	ConfigMap cluster.Key
	Key       string
	// Caveat says why Text is empty, or is not what ConfigMap holds.
	Caveat string
	// Given is set if Text is the user's, and not the cluster's.
	Given bool

	object cluster.Object
	// changed is when the ConfigMap was last written, or zero if it does not tell.
	changed time.Time
}

// Configuration reads the file that a scheduler mounts. With no scheduler, it
// looks for a ConfigMap of the usual name.
func (c *Client) Configuration(ctx context.Context, d *Deployment) (Configuration, error) {
	if d == nil {
		return c.usualConfiguration(ctx)
	}
	file := d.ConfigFile
	switch {
	case file == "" && d.HidesFlags():
		return Configuration{Caveat: "A script or a variable may give the scheduler its configuration. " + assumed}, nil
	case file == "":
		return Configuration{Text: profile.Default().BuiltinConfig}, nil
	}
	mount, found := d.ConfigMount()
	if !found {
		return Configuration{Caveat: fmt.Sprintf("The scheduler's configuration, %s, does not come from a ConfigMap. %s", file, assumed)}, nil
	}
	configMap := cluster.Key{Kind: cluster.KindConfigMap, Namespace: d.Namespace, Name: mount.ConfigMap}
	return c.Reload(ctx, Configuration{ConfigMap: configMap, Key: mount.Key})
}

// Reload reads a configuration's ConfigMap again.
func (c *Client) Reload(ctx context.Context, old Configuration) (Configuration, error) {
	if old.ConfigMap.Name == "" {
		return old, nil
	}
	config := Configuration{ConfigMap: old.ConfigMap, Key: old.Key}
	var configMap corev1.ConfigMap
	request := c.request(corev1.SchemeGroupVersion.WithResource("configmaps"), config.ConfigMap.Namespace).Name(config.ConfigMap.Name)
	switch err := request.Do(ctx).Into(&configMap); {
	case apierrors.IsForbidden(err):
		config.Caveat = fmt.Sprintf("You may not read the scheduler's configuration, %s. %s", config.ConfigMap, assumed)
	case apierrors.IsNotFound(err):
		config.Caveat = fmt.Sprintf("The scheduler's configuration, %s, does not exist, so an older one may be in force. %s", config.ConfigMap, assumed)
	case err != nil:
		return Configuration{}, c.failure(err)
	default:
		config.take(&configMap)
	}
	return config, nil
}

func (c *Client) usualConfiguration(ctx context.Context) (Configuration, error) {
	q := queryFor(cluster.KindConfigMap)
	q.fields, q.keep = "metadata.name="+cluster.UsualConfigMap, func(whole cluster.Object) cluster.Object { return whole }
	reason := "You may not read the scheduler's configuration. "
	for _, namespace := range append([]string{""}, usualNamespaces...) {
		found, err := c.list(ctx, q.in(namespace))
		if err == nil {
			reason = "The scheduler's configuration was not found. "
		} else if !apierrors.IsForbidden(err) {
			return Configuration{}, c.failure(err)
		}
		if len(found.objects) == 1 {
			configMap := found.objects[0].(*corev1.ConfigMap)
			config := Configuration{ConfigMap: cluster.KeyOf(configMap), Key: cluster.ConfigKeyIn(configMap.Data)}
			if _, found := configMap.Data[config.Key]; !found {
				return Configuration{Caveat: fmt.Sprintf("Nothing says which key of %s the scheduler reads. %s", config.ConfigMap, assumed)}, nil
			}
			config.take(configMap)
			return config, nil
		}
	}
	return Configuration{Caveat: reason + assumed}, nil
}

// take accepts the ConfigMap's file if Volcano would.
func (config *Configuration) take(configMap *corev1.ConfigMap) {
	text, found := configMap.Data[config.Key]
	var problem string
	switch _, err := scheduler.ParseConfig(cluster.Setup{Config: text}); {
	case !found:
		problem = "it has no key " + config.Key
	case strings.TrimSpace(text) == "":
		problem = "it names no action"
	case err != nil:
		problem = err.Error()
	default:
		config.Text, config.object = text, cluster.Trim(configMap)
		for _, write := range configMap.ManagedFields {
			if write.Time != nil && write.Time.After(config.changed) {
				config.changed = write.Time.Time
			}
		}
		return
	}
	config.Caveat = fmt.Sprintf("Volcano refuses %s (%s), so an older configuration is in force, or the built-in one if it has restarted since. %s",
		config.ConfigMap, problem, assumed)
}

// Apply returns the input with this configuration.
func (config Configuration) Apply(in cluster.Input) cluster.Input {
	in.Setup.Config, in.Setup.ConfigMap = config.Text, cluster.Key{}
	// Fixes edit the usual key, so they must not be aimed at any other.
	if config.object != nil && config.Key == cluster.ConfigKey {
		in.Setup.ConfigMap = config.ConfigMap
		in.Cluster = in.Cluster.Apply(cluster.Delta{Put: []cluster.Object{config.object}})
	}
	return in
}

func (config Configuration) hasPlugin(name string) bool {
	parsed, err := scheduler.ParseConfig(cluster.Setup{Config: config.Text})
	return err == nil && parsed.Plugin(name) != nil
}

// runsOnVolcano reports whether stock Volcano is taken to run this
// configuration. The scheduler may be nil.
func (config Configuration) runsOnVolcano(d *Deployment) bool {
	return !config.Given && (d == nil || !d.Ours)
}

// caveats says how the scheduler may read its configuration otherwise than a re-run.
func (config Configuration) caveats(d *Deployment) []string {
	caveats := []string{config.Caveat}
	for _, plugin := range []string{"arbiter", "kube-policy"} {
		if config.runsOnVolcano(d) && config.hasPlugin(plugin) {
			caveats = append(caveats, fmt.Sprintf("Stock Volcano has no plugin %s and skips it, but the re-run applies it.", plugin))
		}
	}
	return caveats
}

// doubts says why this may not be the configuration in force. The scheduler may be nil.
func (config Configuration) doubts(d *Deployment, objects *cluster.Cluster) []cluster.Doubt {
	if config.Given || config.ConfigMap.Name == "" || d == nil {
		return nil
	}
	name := config.ConfigMap.Namespace + "/" + config.ConfigMap.Name
	if mount, _ := d.ConfigMount(); config.Text != "" && mount.Frozen && (config.changed.IsZero() || !d.startedAfter(config.changed, objects)) {
		return []cluster.Doubt{{Code: cluster.DoubtStaleConfiguration, Subject: name}}
	}
	return nil
}
