base: volcano-1.13
release: v1.12.4

functions:
  preempt.(*Action).normalPreempt: null
  preempt.(*Action).topologyAwarePreempt: null
  preempt.prepareCandidate: null
