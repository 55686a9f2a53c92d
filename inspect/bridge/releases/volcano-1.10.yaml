base: volcano-1.11
release: v1.10.2

sites:
  reclaim ask JobStarving: null
  reclaim ask Allocatable: {in: reclaim action, calls: [framework.(*Session).Allocatable]}
  reclaim turn: {in: reclaim action, break: framework.(*Session).Allocatable}

functions:
  capacity.(*capacityPlugin).buildQueueAttrs.func1: null
  capacity.(*capacityPlugin).buildHierarchicalQueueAttrs.func1: null
  capacity.(*capacityPlugin).OnSessionOpen.func0: {file: plugins/capacity/capacity.go, answers: [QueueOrder]}
