package schedulerpod

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// CSIStorage is the one setting that bears only on pods with volume claims.
const CSIStorage = "--csi-storage"

// Settings are those of vc-scheduler that can make it decide otherwise than
// vcdebug does.
type Settings struct {
	PluginsDir, ShardingMode   string
	CSIStorage, MultiScheduler bool
	FeatureGates               map[string]string
}

// modelledGates holds the gates that bear on decisions, as they are taken to be.
var modelledGates = map[string]bool{
	"SchedulingGatesQueueAdmission": false,
	"SidecarContainers":             true,
	"InPlacePodVerticalScaling":     true,
	"PodLevelResources":             true,
	"PodDisruptionBudgetsSupport":   true,
	"PriorityClass":                 true,
	"AllBeta":                       true,
}

// Unmodelled names the settings under which Volcano would decide otherwise.
func (s Settings) Unmodelled() []string {
	var names []string
	if s.PluginsDir != "" {
		names = append(names, "--plugins-dir")
	}
	if s.ShardingMode != "" && s.ShardingMode != "none" {
		names = append(names, "--scheduler-sharding-mode="+s.ShardingMode)
	}
	if s.CSIStorage {
		names = append(names, CSIStorage)
	}
	if s.MultiScheduler {
		names = append(names, "MULTI_SCHEDULER_ENABLE")
	}
	for _, gate := range slices.Sorted(maps.Keys(s.FeatureGates)) {
		modelled, matters := modelledGates[gate]
		// Volcano has alpha gates that are on and one that is off, so AllAlpha changes some either way.
		if on, err := strconv.ParseBool(s.FeatureGates[gate]); err == nil && (matters && on != modelled || gate == "AllAlpha") {
			names = append(names, fmt.Sprintf("the feature gate %s=%t", gate, on))
		}
	}
	return names
}

// Unmodelled names the program's settings that a re-run cannot follow.
func (p *Program) Unmodelled() []string {
	var names []string
	// vcdebug-scheduler ignores these as a re-run does, if it starts at all.
	if !p.Ours {
		names = p.settings().Unmodelled()
	}
	for _, flag := range []string{"scheduler-name", "default-queue", "node-selector", "ignored-provisioners", "feature-gates"} {
		if slices.ContainsFunc(p.values(flag), func(value string) bool { return strings.Contains(value, "$") }) {
			names = append(names, "a variable in --"+flag)
		}
	}
	return names
}

func (p *Program) settings() Settings {
	s := Settings{
		PluginsDir: p.Flag("plugins-dir"), ShardingMode: p.Flag("scheduler-sharding-mode"),
		CSIStorage: p.enabled("csi-storage"), FeatureGates: map[string]string{},
		MultiScheduler: slices.ContainsFunc(p.container.Env, func(v corev1.EnvVar) bool {
			return v.Name == "MULTI_SCHEDULER_ENABLE" && (v.Value == "true" || v.ValueFrom != nil)
		}),
	}
	for pair := range strings.SplitSeq(strings.Join(p.values("feature-gates"), ","), ",") {
		gate, value, _ := strings.Cut(pair, "=")
		s.FeatureGates[gate] = value
	}
	return s
}
