package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/internal/lists"
)

// installation is the scheduler's own pod, Deployment or StatefulSet.
type installation struct {
	*Program
	// object is the trimmed one.
	object Object
	file   string
	// running is set for a pod, which outranks a Deployment's intention.
	running bool
}

// installationIn needs an untrimmed object. It returns nil for any but the
// scheduler's, and for a shadow of it.
func installationIn(o Object) *installation {
	var in installation
	switch o := o.(type) {
	case *corev1.Pod:
		in.Program = ProgramIn(o.Labels, &o.Spec)
		ready := PodCondition(&o.Status, corev1.PodReady)
		in.running = o.Status.Phase == corev1.PodRunning && o.DeletionTimestamp == nil && (ready == nil || ready.Status != corev1.ConditionFalse)
	case *appsv1.Deployment:
		in.Program = ProgramIn(o.Spec.Template.Labels, &o.Spec.Template.Spec)
	case *appsv1.StatefulSet:
		in.Program = ProgramIn(o.Spec.Template.Labels, &o.Spec.Template.Spec)
	}
	if in.Program == nil || in.Shadow {
		return nil
	}
	return new(in)
}

// down says how a stored Deployment shows that the scheduler does not run, or "".
func (i *installation) down() string {
	switch d, ok := i.object.(*appsv1.Deployment); {
	case !ok || HandWritten(d):
	case ptr.Deref(d.Spec.Replicas, 1) == 0:
		return fmt.Sprintf("%s is scaled to 0", KeyOf(d))
	case d.Status.Replicas > 0 && d.Status.ReadyReplicas == 0:
		return fmt.Sprintf("%s has no ready pod", KeyOf(d))
	}
	return ""
}

// chooseScheduler prefers the one that answers to "volcano", and then what
// runs to what is meant to. It returns nil if there is none.
func (l *loader) chooseScheduler() *installation {
	rank := func(i *installation) []int {
		return lists.Map([]bool{i.setup.Schedules("volcano"), i.running, KindOf(i.object) != KindPod, i.down() == ""}, lists.OneIf)
	}
	// A snapshot's have lost their arguments and volumes.
	l.schedulers = slices.DeleteFunc(l.schedulers, func(i *installation) bool { return l.isSnapshot(i.file) })
	if len(l.schedulers) == 0 {
		return nil
	}
	return slices.MaxFunc(l.schedulers, func(a, b *installation) int { return slices.Compare(rank(a), rank(b)) })
}

// findSetup takes the scheduler's flags from its pod or Deployment, and its
// configuration from the ConfigMap that it mounts or else the likeliest.
func (l *loader) findSetup(in *Input, origin *Origin) {
	scheduler := l.chooseScheduler()
	if scheduler != nil {
		in.Setup, origin.Version = scheduler.Configure(in.Setup), scheduler.Version()
		origin.SchedulerDown = scheduler.down()
		if scheduler.Ours {
			in.Setup.Safeguards = AllSafeguards()
		}
		// A manifest that asks for the latest image says nothing of any cluster.
		doubts := slices.DeleteFunc(SchedulerDoubts(origin.Version, scheduler.Unmodelled()), func(d Doubt) bool {
			return d == Doubt{Code: DoubtRelease} && origin.HandWritten
		})
		origin.Doubts = append(without(origin.Doubts, DoubtRelease, DoubtSetting), doubts...)
	}
	// A snapshot's configuration stands, unless other files bring one or say which is mounted.
	added := slices.ContainsFunc(l.configs, func(c candidate) bool { return !l.isSnapshot(c.file) })
	if l.snapshot == nil || added || scheduler != nil && in.Setup.ConfigFile == "" {
		l.findConfig(in, origin, scheduler)
	}
}

// A candidate is a key of a ConfigMap that may be the scheduler's configuration.
type candidate struct {
	configMap Key
	key, text string
	file      string
}

var namesActions = regexp.MustCompile(`(?m)^\s*"?actions"?:`)

// configsIn needs an untrimmed object, since only the usual key is kept.
func configsIn(o Object) map[string]string {
	configMap, ok := o.(*corev1.ConfigMap)
	if !ok {
		return nil
	}
	data := maps.Clone(configMap.Data)
	maps.DeleteFunc(data, func(key, text string) bool { return key != ConfigKey && !namesActions.MatchString(text) })
	return data
}

// candidates lists the configurations under the usual key, and then the rest.
func (l *loader) candidates(c *Cluster) []candidate {
	var all []candidate
	for configMap := range c.ConfigMaps().All() {
		all = append(all, candidate{configMap: KeyOf(configMap), key: ConfigKey, text: configMap.Data[ConfigKey]})
	}
	for _, config := range slices.Backward(l.configs) {
		if config.key != ConfigKey {
			all = append(all, config)
		}
	}
	return all
}

func (l *loader) findConfig(in *Input, origin *Origin, scheduler *installation) {
	all := l.candidates(in.Cluster)
	isWanted, doubt := wantedConfig(scheduler, in.Setup, origin.Doubts)
	origin.Doubts = without(origin.Doubts, DoubtConfiguration, DoubtStaleConfiguration)
	at := slices.IndexFunc(all, isWanted)
	mayEdit := at >= 0 || doubt == nil
	if at >= 0 {
		doubt = nil
		l.noteFrozen(origin, scheduler, all[at].configMap)
	} else {
		var rival bool
		at, rival = l.likeliest(all)
		if rival {
			doubt = cmp.Or(doubt, &Doubt{Code: DoubtConfiguration})
		}
	}
	// Manifests without any configuration are meant for the Helm chart's.
	if doubt != nil && (at >= 0 || !origin.HandWritten) {
		origin.Doubts = append(origin.Doubts, *doubt)
	}
	if at < 0 {
		return
	}
	// An empty Config would mean the Helm chart's, not an empty file.
	in.Setup.Config, in.Setup.ConfigFile, in.Setup.ConfigMap = cmp.Or(all[at].text, "\n"), "", Key{}
	// Fixes edit the usual key, and must not be aimed at one that nothing reads.
	if mayEdit && all[at].key == ConfigKey {
		in.Setup.ConfigMap = all[at].configMap
	}
}

// wantedConfig says which configuration is in force, and what is in doubt
// without it. The scheduler may be nil, and so may the doubt.
func wantedConfig(scheduler *installation, setup Setup, doubts []Doubt) (func(candidate) bool, *Doubt) {
	if scheduler == nil {
		doubt, named := lists.Find(doubts, func(d Doubt) bool { return d.Code == DoubtConfiguration && d.Subject != "" })
		if !named {
			return func(c candidate) bool { return c.configMap == setup.ConfigMap }, nil
		}
		return func(c candidate) bool { return qualify(c.configMap.Namespace, c.configMap.Name) == doubt.Subject }, &doubt
	}
	namespace := scheduler.object.GetNamespace()
	switch mount, mounted := scheduler.ConfigMount(); {
	case mounted:
		return func(c candidate) bool {
			return c.configMap == Key{KindConfigMap, namespace, mount.ConfigMap} && c.key == mount.Key
		}, &Doubt{Code: DoubtConfiguration, Subject: qualify(namespace, mount.ConfigMap)}
	case HandWritten(scheduler.object):
		return func(c candidate) bool {
			return c.configMap.Namespace == namespace && scheduler.hasVolumeOf(c.configMap.Name)
		}, nil
	}
	return func(candidate) bool { return false }, &Doubt{Code: DoubtConfiguration}
}

// likeliest returns the place of the configuration to use when none is known
// to be mounted, or -1, and whether another says otherwise.
func (l *loader) likeliest(all []candidate) (at int, rival bool) {
	isUsual := func(c candidate) bool { return c.configMap.Name == UsualConfigMap }
	// Other programs have actions too, so another key counts only under the usual name.
	plausible := func(c candidate) bool { return c.key == ConfigKey || isUsual(c) && strings.HasSuffix(c.key, ".conf") }
	if at = slices.IndexFunc(all, func(c candidate) bool { return plausible(c) && isUsual(c) }); at < 0 {
		at = slices.IndexFunc(all, plausible)
	}
	other := slices.IndexFunc(all, func(c candidate) bool {
		return plausible(c) && c.text != all[at].text && (c.key == ConfigKey || all[at].key != ConfigKey)
	})
	if other >= 0 {
		l.warnings.add(WarnConfiguration, "", fmt.Sprintf("the configuration in %s is used, but %s holds another; choose with --scheduler-conf",
			all[at].configMap, qualify(all[other].configMap.Namespace, all[other].configMap.Name)))
	}
	return at, other >= 0
}

// noteFrozen doubts a running scheduler that never sees its ConfigMap change.
// kubectl's output does not say when that last happened.
func (l *loader) noteFrozen(origin *Origin, scheduler *installation, configMap Key) {
	if scheduler == nil {
		return
	}
	mount, _ := scheduler.ConfigMount()
	if !mount.Frozen {
		return
	}
	if !HandWritten(scheduler.object) {
		origin.Doubts = append(origin.Doubts, Doubt{Code: DoubtStaleConfiguration, Subject: qualify(configMap.Namespace, configMap.Name)})
	}
	origin.RestartToReload = KeyOf(scheduler.object)
	for _, other := range l.schedulers {
		key := KeyOf(other.object)
		if same, _ := other.ConfigMount(); same == mount && key.Kind != KindPod && key.Namespace == configMap.Namespace {
			origin.RestartToReload = key
		}
	}
}
