package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Owner is an object of which only the metadata was read, as when its kind is
// not described. It is kept so that owner references lead to it.
type Owner struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	// Workload is set for a stored object that may be waiting for Volcano, even if it has made nothing.
	Workload bool `json:"workload,omitempty"`
	// Fault names the field that kept an object of a described kind from being read.
	Fault string `json:"fault,omitempty"`
}

// NodeMetrics is a node's measured load, in the form metrics-server serves.
type NodeMetrics struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Timestamp         metav1.Time         `json:"timestamp"`
	Window            metav1.Duration     `json:"window"`
	Usage             corev1.ResourceList `json:"usage"`
}

// Score is an Arbiter scoring script.
type Score struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ScoreSpec `json:"spec"`
}

// ScoreSpec is a script and its weight among its namespace's scripts.
type ScoreSpec struct {
	Logic  string `json:"logic"`
	Weight int64  `json:"weight,omitempty"`
}

// Indicant is an Arbiter ObservabilityIndicant: metric series of one target.
type Indicant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		TargetRef IndicantTarget `json:"targetRef"`
	} `json:"spec"`
	Status struct {
		// Metrics holds the series by metric name.
		Metrics map[string][]Series `json:"metrics,omitempty"`
	} `json:"status"`
}

// IndicantTarget is the measured object. Without a name, the series name it.
type IndicantTarget struct {
	Group   string `json:"group"`
	Version string `json:"version"`
	Kind    string `json:"kind"`
	Name    string `json:"name,omitempty"`
}

// Series is a window of one metric's samples.
type Series struct {
	Unit       string      `json:"unit,omitempty"`
	TargetItem string      `json:"targetItem,omitempty"`
	StartTime  metav1.Time `json:"startTime"`
	EndTime    metav1.Time `json:"endTime"`
	Records    []Sample    `json:"records"`
}

// Sample is one measurement, timed in Unix milliseconds.
type Sample struct {
	Timestamp int64  `json:"timestamp"`
	Value     string `json:"value"`
}
