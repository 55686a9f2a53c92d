package operators

import (
	"maps"
	"slices"
	"sort"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/vcdebug/vcdebug/cluster"
	"github.com/vcdebug/vcdebug/cluster/custom"
	"github.com/vcdebug/vcdebug/internal/lists"
)

// sparkEditor writes a change of a pod back into the fields that the pod was worked out from.
type sparkEditor struct{ fields }

func (e sparkEditor) roleOf(pod *cluster.Pod) sparkRole {
	app := e.o.Spec.(*custom.SparkSpec)
	if pod.Labels[sparkRoleLabel] == driver {
		return sparkRole{app, driver, made(&app.Driver)}
	}
	return sparkRole{app, executor, made(&app.Executor)}
}

func (e sparkEditor) EditTemplate(pod *cluster.Pod, change func(*corev1.PodTemplateSpec)) error {
	r := e.roleOf(pod)
	was, wanted := r.template(e.o), r.template(e.o)
	change(wanted)
	r.resize(r.mainContainer(&was.Spec).Resources, &r.mainContainer(&wanted.Spec).Resources)
	r.reselect(was.Spec.NodeSelector, wanted.Spec.NodeSelector)
	follow(&r.Labels, was.Labels, wanted.Labels)
	follow(&r.Annotations, was.Annotations, wanted.Annotations)
	take(&r.Affinity, was.Spec.Affinity, wanted.Spec.Affinity)
	if !same(was.Spec.Tolerations, wanted.Spec.Tolerations) {
		r.Tolerations = wanted.Spec.Tolerations[min(len(was.Spec.Tolerations)-len(r.Tolerations), len(wanted.Spec.Tolerations)):]
	}
	take(&r.PriorityClassName, &was.Spec.PriorityClassName, &wanted.Spec.PriorityClassName)
	if r.app.BatchScheduler == nil {
		take(&r.SchedulerName, &was.Spec.SchedulerName, &wanted.Spec.SchedulerName)
	}
	for i, volume := range r.app.Volumes {
		if changed, found := lists.Find(wanted.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }); found {
			r.app.Volumes[i] = changed
		}
	}
	if !same(r.template(e.o), wanted) {
		return e.lacks("that change of its " + r.name)
	}
	return nil
}

// resize sets the role's amounts, and corrects wanted where Spark decides: a heap has whole
// mebibytes, the limit of memory follows it, and a device has only a limit.
func (r sparkRole) resize(was corev1.ResourceRequirements, wanted *corev1.ResourceRequirements) {
	if cpu := wanted.Requests.Cpu(); !cpu.Equal(*was.Requests.Cpu()) && cpu.Sign() > 0 {
		// cores is also how many tasks run at once, so it goes down with the request if it can.
		if r.CoreRequest == "" && r.property("spark.kubernetes.*.request.cores") == "" && cpu.MilliValue()%1000 == 0 {
			r.Cores = new(int32(cpu.Value()))
		} else {
			r.CoreRequest = custom.SparkAmount(cpu.String())
		}
	}
	if limit, limited := wanted.Limits[corev1.ResourceCPU]; !limited {
		r.CoreLimit = ""
	} else if !limit.Equal(*was.Limits.Cpu()) {
		r.CoreLimit = custom.SparkAmount(limit.String())
	}
	if memory := wanted.Requests.Memory(); !memory.Equal(*was.Requests.Memory()) {
		const leastHeap = 450 // Spark does not start with less.
		most := memory.Value() / mebibyte
		if heap := sort.Search(int(most), func(heap int) bool { return r.podMemory(int64(heap)+1) > most }); heap >= leastHeap {
			r.Memory = custom.SparkAmount(strconv.Itoa(heap) + "m")
			now, name := r.resources(), corev1.ResourceMemory
			wanted.Requests[name], wanted.Limits[name] = now.Requests[name], now.Limits[name]
		}
	}
	for _, name := range slices.Sorted(maps.Keys(merged(was.Limits, wanted.Limits, wanted.Requests))) {
		if _, requested := was.Requests[name]; requested || name == corev1.ResourceCPU {
			continue
		}
		if request, found := wanted.Requests[name]; found {
			wanted.Limits[name] = request
			delete(wanted.Requests, name)
		}
		if amount := wanted.Limits[name]; !amount.Equal(was.Limits[name]) {
			r.setDevice(name, amount.Value())
		}
	}
}

func (r sparkRole) setDevice(name corev1.ResourceName, n int64) {
	switch key := r.devices()[name]; {
	case key != "": // Spark would wait for devices that the pod lacks.
		r.app.SparkConf[key] = strconv.FormatInt(n, 10)
		if r.GPU != nil && r.GPU.Name == name {
			r.GPU.Quantity = n
		}
	case n > 0:
		r.GPU = &custom.SparkGPU{Name: name, Quantity: n}
	case r.GPU != nil && r.GPU.Name == name:
		r.GPU = nil
	}
}

// reselect changes each label where it stands. The webhook refuses a role's selector beside the application's.
func (r sparkRole) reselect(was, is map[string]string) {
	for label := range was {
		if _, kept := is[label]; kept {
			continue
		}
		for _, prefix := range r.selectorPrefixes() {
			delete(r.app.SparkConf, prefix+label)
		}
		if r.Template != nil {
			delete(r.Template.Spec.NodeSelector, label)
		}
	}
	if r.app.NodeSelector != nil {
		follow(&r.app.NodeSelector, was, is)
	} else {
		follow(&r.NodeSelector, was, is)
	}
}

func (e sparkEditor) SetReplicas(pod *cluster.Pod, replicas int32) error {
	r := e.roleOf(pod)
	if r.name == executor {
		r.Instances = &replicas
	}
	if initial, _ := r.executors(); r.name != executor || initial != replicas {
		return e.lacks("the number of pods like " + pod.Name)
	}
	return nil
}
