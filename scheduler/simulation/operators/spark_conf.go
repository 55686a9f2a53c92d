package operators

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/cluster/intake"
)

const (
	driver   = "driver"
	executor = "executor"
	mebibyte = 1 << 20
)

// sparkRole is the driver or the executors of an application. A field of theirs wins over the property in sparkConf.
type sparkRole struct {
	app  *custom.SparkSpec
	name string
	*custom.SparkPod
}

func sparkRoleOf(app *custom.SparkSpec, name string) sparkRole {
	pod := app.Executor
	if name == driver {
		pod = app.Driver
	}
	return sparkRole{app, name, cmp.Or(pod, &custom.SparkPod{})}
}

// property takes a key in which * stands for the role.
func (r sparkRole) property(key string) custom.SparkAmount {
	return custom.SparkAmount(r.app.SparkConf[strings.Replace(key, "*", r.name, 1)])
}

func (r sparkRole) cpuRequest() custom.SparkAmount {
	return cmp.Or(r.CoreRequest, r.property("spark.kubernetes.*.request.cores"), number(r.Cores), r.property("spark.*.cores"), "1")
}

func (r sparkRole) cpuLimit() custom.SparkAmount {
	return cmp.Or(r.CoreLimit, r.property("spark.kubernetes.*.limit.cores"))
}

func (r sparkRole) heap() custom.SparkAmount {
	return cmp.Or(r.Memory, r.property("spark.*.memory"), "1g")
}

// podMemory returns the mebibytes that Spark asks for a pod with such a heap.
func (r sparkRole) podMemory(heap int64) int64 {
	factor := 0.1
	if r.app.Type == "Python" || r.app.Type == "R" { // They use more outside the JVM.
		factor = 0.4
	}
	// This is the one field that the operator hands to spark-submit before sparkConf, which therefore wins.
	given := cmp.Or(r.property("spark.*.memoryOverheadFactor"), r.property("spark.kubernetes.memoryOverheadFactor"), r.app.MemoryOverheadFactor)
	if parsed, err := strconv.ParseFloat(string(given), 64); err == nil {
		factor = parsed
	}
	least := mebibytes(cmp.Or(r.property("spark.*.minMemoryOverhead"), "384m"), mebibyte)
	overhead := max(int64(min(factor*float64(heap), math.MaxInt32)), least)
	if given := cmp.Or(r.MemoryOverhead, r.property("spark.*.memoryOverhead")); given != "" {
		overhead = mebibytes(given, mebibyte)
	}
	if r.name == executor && r.enabled("spark.memory.offHeap.enabled") {
		overhead += mebibytes(r.property("spark.memory.offHeap.size"), 1)
	}
	if r.name == executor && r.app.Type == "Python" {
		overhead += mebibytes(r.property("spark.executor.pyspark.memory"), mebibyte)
	}
	return heap + overhead
}

func (r sparkRole) enabled(key string) bool {
	return strings.EqualFold(string(r.property(key)), "true")
}

// resources returns what Spark, and then the operator's webhook, write into the main container.
func (r sparkRole) resources() corev1.ResourceRequirements {
	memory := *resource.NewQuantity(r.podMemory(mebibytes(r.heap(), mebibyte))*mebibyte, resource.BinarySI)
	requests, limits := corev1.ResourceList{corev1.ResourceMemory: memory}, corev1.ResourceList{corev1.ResourceMemory: memory}
	addAmount(requests, corev1.ResourceCPU, r.cpuRequest())
	addAmount(limits, corev1.ResourceCPU, r.cpuLimit())
	for name, key := range r.devices() {
		addAmount(limits, name, r.property(key))
	}
	if limit := mebibytes(r.MemoryLimit, 1); limit > 0 {
		limits[corev1.ResourceMemory] = *resource.NewQuantity(limit*mebibyte, resource.BinarySI)
	} else if limit, err := intake.ParseQuantity(string(r.MemoryLimit)); err == nil {
		limits[corev1.ResourceMemory] = limit
	}
	if r.GPU != nil && r.GPU.Name != "" && r.GPU.Quantity > 0 {
		limits[r.GPU.Name] = *resource.NewQuantity(r.GPU.Quantity, resource.DecimalSI)
	}
	return corev1.ResourceRequirements{Requests: requests, Limits: limits}
}

// devices returns the resources that sparkConf asks for, each with the key of its amount.
func (r sparkRole) devices() map[corev1.ResourceName]string {
	devices, prefix := map[corev1.ResourceName]string{}, "spark."+r.name+".resource."
	for key, vendor := range r.app.SparkConf {
		if stem, found := strings.CutSuffix(key, ".vendor"); found && strings.HasPrefix(stem, prefix) {
			devices[corev1.ResourceName(vendor+"/"+stem[len(prefix):])] = stem + ".amount"
		}
	}
	return devices
}

// selectorPrefixes begin the properties that select nodes, the weaker first.
func (r sparkRole) selectorPrefixes() []string {
	return []string{"spark.kubernetes.node.selector.", "spark.kubernetes." + r.name + ".node.selector."}
}

func (r sparkRole) selectorAfter(prefix string) map[string]string {
	selector := map[string]string{}
	for key, value := range r.app.SparkConf {
		if label, found := strings.CutPrefix(key, prefix); found {
			selector[label] = value
		}
	}
	return selector
}

// executors returns how many the driver asks for at first, and how few it may keep when it is idle.
func (r sparkRole) executors() (initial, least int32) {
	setting := func(field *int32, key string, otherwise int32) int32 {
		n, err := strconv.ParseInt(string(cmp.Or(number(field), r.property(key))), 10, 32)
		if err != nil {
			return otherwise
		}
		return int32(n)
	}
	var start, floor *int32
	if r.dynamicByField() {
		start, floor = r.app.DynamicAllocation.InitialExecutors, r.app.DynamicAllocation.MinExecutors
	} else if !r.enabled("spark.dynamicAllocation.enabled") {
		initial = setting(r.Instances, "spark.executor.instances", 1)
		return initial, initial
	}
	least = setting(floor, "spark.dynamicAllocation.minExecutors", 0)
	// The operator's webhook looks for the property in lower case, so it fills in one instance as if there were none.
	filledIn := int32(1)
	if r.dynamicByField() {
		filledIn = 0
	}
	return max(least, setting(start, "spark.dynamicAllocation.initialExecutors", 0), setting(r.Instances, "spark.executor.instances", filledIn)), least
}

func (r sparkRole) dynamicByField() bool {
	return r.app.DynamicAllocation != nil && ptr.Deref(r.app.DynamicAllocation.Enabled, false)
}

var sparkSize = regexp.MustCompile(`^(\d{1,15})(b|[kmgtp]b?)?$`)

func sizeParts(size custom.SparkAmount) []string {
	return sparkSize.FindStringSubmatch(strings.ToLower(strings.TrimSpace(string(size))))
}

// mebibytes reads a size as Spark does, in which a bare number has the given unit. It is 0 if Spark would refuse it.
func mebibytes(size custom.SparkAmount, unit float64) int64 {
	parts := sizeParts(size)
	if parts == nil {
		return 0
	}
	if parts[2] != "" {
		unit = math.Pow(1024, float64(strings.IndexByte("bkmgtp", parts[2][0])))
	}
	n, _ := strconv.ParseFloat(parts[1], 64)
	const most = 1 << 40 // A few such sum up without overflow.
	return int64(min(n*unit/mebibyte, most))
}

func number(n *int32) custom.SparkAmount {
	if n == nil {
		return ""
	}
	return custom.SparkAmount(strconv.Itoa(int(*n)))
}

// addAmount passes over what is not one of Kubernetes' quantities, and reports whether it was.
func addAmount(list corev1.ResourceList, name corev1.ResourceName, amount custom.SparkAmount) bool {
	quantity, err := intake.ParseQuantity(string(amount))
	if err == nil {
		quantity.Add(list[name])
		list[name] = quantity
	}
	return err == nil
}
