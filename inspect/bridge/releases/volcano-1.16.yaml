base: volcano-1.15
release: ed72c7c815a9

sites:
  preempt ask Allocatable: {in: preempt nodes, calls: [preempt.preemptorFitsOnNode, framework.(*Session).Allocatable]}

functions:
  preempt.preemptorFitsOnNode: {file: actions/preempt/preempt.go, terms: action=preempt Allocatable}
