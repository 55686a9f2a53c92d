base: volcano-1.10
release: v1.9.0

sites:
  preempt turn: {in: preempt action, break: preempt.preempt}
  preempt task: {in: preempt action, calls: [preempt.preempt]}
  reclaim task: {in: reclaim action, break: framework.(*Session).Allocatable}

functions:
  preempt.(*Action).preempt: null
  preempt.preempt: {file: actions/preempt/preempt.go, terms: action=preempt task, task: preemptor}
  framework.(*Session).Preemptive: {file: framework/session_plugins.go, terms: Preemptive, queue: queue.Name}
