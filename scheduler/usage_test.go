package scheduler_test

import "testing"

func measured(name, at, usage string) string {
	return node(name, "cpu: 10, memory: 10Gi") +
		object("metrics.k8s.io/v1beta1", "NodeMetrics", name, `timestamp: "2026-01-01T`+at+`:00Z"`, "window: 1m", "usage: {"+usage+"}")
}

func TestUsageScoresMeasuredLoadAndSaysWhatItLacks(t *testing.T) {
	r := run(t, input(t, configured("allocate", "{name: usage, arguments: {cpu.weight: 3}}"), group("a", 1), pod("a-0", "cpu: 1"),
		measured("n1", "11:59", "cpu: 8, memory: 4Gi"), measured("n2", "11:56", "cpu: 1, memory: 1Gi"),
		measured("n3", "11:54", "cpu: 10"), node("n4", "cpu: 10")))
	// 5 × (3×20 + 60)/4, and 5 × (3×90 + 90)/4
	expect(t, "the scores", columnOf(t, tableOf(t, r, "a-0"), "usage"), []float64{150, 450, 0, 0})
	expect(t, "the warnings", warningsOf(r), []string{"MetricsMissing usage", "MetricsStale usage"})
}

func TestUsageRefusesANodeAboveAThreshold(t *testing.T) {
	r := run(t, input(t, configured("allocate", "{name: usage, arguments: {thresholds: {mem: 50}}}"), group("a", 1), pod("a-0", "cpu: 1"),
		measured("n1", "12:00", "cpu: 8100m"), measured("n2", "12:00", "memory: 6Gi"), measured("n3", "12:00", "cpu: 8, memory: 5Gi")))
	expect(t, "the refusals", refusalsOf(tableOf(t, r, "a-0")), []string{"NodeLoad cpu", "NodeLoad memory", ""})
}

func TestAFractionalThresholdIsZeroAndSaysSo(t *testing.T) {
	s := prepare(t, input(t, configured("allocate", "{name: usage, arguments: {thresholds: {cpu: 80.5}}}"),
		group("a", 1), pod("a-0", "cpu: 1"), measured("n1", "12:00", "cpu: 250m")))
	r := run(t, s.Input())
	expect(t, "the refusals", refusalsOf(tableOf(t, r, "a-0")), []string{"NodeLoad cpu"})
	expect(t, "the warnings", warningsOf(r), []string{"Configuration thresholds.cpu"})
	cpu, _ := s.LoadThreshold("cpu")
	memory, _ := s.LoadThreshold("memory")
	expect(t, "the thresholds in force", []float64{cpu, memory}, []float64{0, 80})
}
