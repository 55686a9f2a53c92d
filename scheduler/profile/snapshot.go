package profile

// Snapshot is how releases differ in what they make of pods and nodes.
type Snapshot struct {
	UnreadyNodesLeftOut    bool
	ClaimlessPodsLeftOut   bool
	GatesUnknown           bool
	AllocationGateUnknown  bool
	RoleLabelUnknown       bool
	SidecarsUnknown        bool
	ResizeUnknown          bool
	PodLevelRequestUnknown bool
	InitWithoutOverhead    bool
}

func (s *Snapshot) rows() []row {
	return []row{
		{field: &s.UnreadyNodesLeftOut, in: "1.9-1.10", at: "v1.10.2 api/node_info.go setNodeState",
			says: "A node that is not Ready leaves the session and the cluster's total, even for pods that tolerate it."},
		{field: &s.ClaimlessPodsLeftOut, in: "1.15.0", bug: true, at: "v1.15.0 cache/event_handlers.go addPod",
			says: "A pod whose claim does not exist is not seen at all, so its gang seems short of it."},
		{field: &s.GatesUnknown, in: "1.9", at: "v1.9.0 api/job_info.go NewTaskInfo",
			says: "A pod with a scheduling gate is placed like any other, and the API server refuses the bind."},
		{field: &s.AllocationGateUnknown, in: "1.9-1.14", at: "v1.14.4 api/job_info.go GetSchGatedPodResources",
			says: "The queue-allocation gate is a gate like any other."},
		{field: &s.RoleLabelUnknown, in: "1.9", at: "v1.9.0 api/job_info.go getTaskID",
			says: "A pod's role comes from its annotation only, not from its label."},
		{field: &s.SidecarsUnknown, in: "1.9", bug: true, at: "v1.9.0 api/pod_info.go GetPodResourceRequest",
			says: "A sidecar counts as an ordinary init container."},
		{field: &s.ResizeUnknown, in: "1.9-1.13", at: "v1.13.3 api/pod_info.go GetPodResourceWithoutInitContainers",
			says: "A container that is being resized counts with its spec, not its status."},
		{field: &s.PodLevelRequestUnknown, in: "1.9-1.14", at: "v1.14.4 api/pod_info.go GetPodResourceRequest",
			says: "Pod-level `spec.resources` is ignored."},
		{field: &s.InitWithoutOverhead, in: "1.9-1.14", bug: true, at: "v1.14.4 api/pod_info.go GetPodResourceWithoutInitContainers",
			says: "A pod's overhead is added to its containers, but not to a larger init container."},
	}
}
