package custom

import (
	"maps"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// SparkApplication is the type whose spec is a [SparkSpec].
var SparkApplication = metav1.TypeMeta{APIVersion: "sparkoperator.k8s.io/v1beta2", Kind: "SparkApplication"}

// SparkSpec is what scheduling reads of a SparkApplication.
type SparkSpec struct {
	Type                 SparkLanguage     `json:"type,omitzero"`
	Mode                 SparkMode         `json:"mode,omitzero"`
	Image                *string           `json:"image,omitzero"`
	Suspend              *bool             `json:"suspend,omitzero"`
	SparkConf            SparkConf         `json:"sparkConf,omitzero"`
	MemoryOverheadFactor SparkAmount       `json:"memoryOverheadFactor,omitzero"`
	NodeSelector         map[string]string `json:"nodeSelector,omitzero"`
	Volumes              []corev1.Volume   `json:"volumes,omitzero"`
	Driver               *SparkPod         `json:"driver,omitzero"`
	Executor             *SparkPod         `json:"executor,omitzero"`
	DynamicAllocation    *struct {
		Enabled          *bool  `json:"enabled,omitzero"`
		InitialExecutors *int32 `json:"initialExecutors,omitzero"`
		MinExecutors     *int32 `json:"minExecutors,omitzero"`
		MaxExecutors     *int32 `json:"maxExecutors,omitzero"`
	} `json:"dynamicAllocation,omitzero"`
	BatchScheduler        *string `json:"batchScheduler,omitzero"`
	BatchSchedulerOptions *struct {
		Queue             *string             `json:"queue,omitzero"`
		PriorityClassName *string             `json:"priorityClassName,omitzero"`
		Resources         corev1.ResourceList `json:"resources,omitzero"`
	} `json:"batchSchedulerOptions,omitzero"`
}

type (
	// SparkLanguage is Java, Scala, Python or R.
	SparkLanguage string
	// SparkMode says where the driver runs: in a pod of its own only if it is cluster, the default.
	SparkMode string
	// SparkAmount is a number, with a unit if it is memory. Spark's 512m is Kubernetes' 512Mi.
	SparkAmount string
)

// SparkPod describes the driver or the executors.
type SparkPod struct {
	// Instances is the executors' alone, and PodName the driver's.
	Instances *int32  `json:"instances,omitzero"`
	PodName   *string `json:"podName,omitzero"`

	Cores          *int32      `json:"cores,omitzero"`
	CoreRequest    SparkAmount `json:"coreRequest,omitzero"`
	CoreLimit      SparkAmount `json:"coreLimit,omitzero"`
	Memory         SparkAmount `json:"memory,omitzero"`
	MemoryOverhead SparkAmount `json:"memoryOverhead,omitzero"`
	MemoryLimit    SparkAmount `json:"memoryLimit,omitzero"`
	GPU            *SparkGPU   `json:"gpu,omitzero"`

	Template          *corev1.PodTemplateSpec `json:"template,omitzero"`
	Image             *string                 `json:"image,omitzero"`
	Labels            map[string]string       `json:"labels,omitzero"`
	Annotations       map[string]string       `json:"annotations,omitzero"`
	NodeSelector      map[string]string       `json:"nodeSelector,omitzero"`
	Affinity          *corev1.Affinity        `json:"affinity,omitzero"`
	Tolerations       []corev1.Toleration     `json:"tolerations,omitzero"`
	SchedulerName     *string                 `json:"schedulerName,omitzero"`
	PriorityClassName *string                 `json:"priorityClassName,omitzero"`
	Sidecars          []corev1.Container      `json:"sidecars,omitzero"`
	InitContainers    []corev1.Container      `json:"initContainers,omitzero"`
	VolumeMounts      []struct {
		Name string `json:"name"`
	} `json:"volumeMounts,omitzero"`
}

// SparkGPU is how many of one device a pod has.
type SparkGPU struct {
	Name     corev1.ResourceName `json:"name"`
	Quantity int64               `json:"quantity"`
}

// SparkConf holds Spark's own properties.
type SparkConf map[string]string

// SparkGroupFile is the property that has Spark itself make a PodGroup, from a file beside spark-submit.
const SparkGroupFile = "spark.kubernetes.scheduler.volcano.podGroupTemplateFile"

var sparkProperty = regexp.MustCompile(`^spark\.(` +
	`(driver|executor)\.(cores|memory|memoryOverhead|memoryOverheadFactor|minMemoryOverhead|resource\.[\w-]+\.(amount|vendor))|` +
	`executor\.(instances|pyspark\.memory)|memory\.offHeap\.(enabled|size)|dynamicAllocation\.(enabled|initialExecutors|minExecutors)|` +
	`kubernetes\.(memoryOverheadFactor|driver\.pod\.name|(driver|executor)\.(request|limit)\.cores|` +
	`((driver|executor)\.)?(scheduler\.name|node\.selector\..+)))$`)

// Trim drops the properties that decide neither a pod's size nor its place. They often hold credentials.
func (conf SparkConf) Trim() {
	maps.DeleteFunc(conf, func(key, _ string) bool { return key != SparkGroupFile && !sparkProperty.MatchString(key) })
}
