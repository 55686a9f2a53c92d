base: volcano-1.14
release: v1.13.3

sites:
  allocate admit: {in: allocate action, calls: [allocate.(*Action).pickUpQueuesAndJobs]}
  reclaim filter: {in: reclaim task, break: framework.(*Session).PrePredicateFn}
  reclaim attempt: {in: reclaim task, break: framework.(*Session).Reclaimable}
  reclaim evict: {in: reclaim action, calls: [framework.(*Session).Evict]}
  reclaim pipeline: {in: reclaim action, calls: [framework.(*Session).Pipeline]}
  reclaim ask JobPipelined: null
  reclaim commit: {in: reclaim action, break: framework.(*Session).Pipeline}
  reclaim discard: null

functions:
  allocate.(*Action).buildAllocateContext: null
  allocate.(*Action).pickUpQueuesAndJobs: {file: actions/allocate/allocate.go, terms: action=allocate action}
  allocate.(*Action).allocateResourcesForTasks: {file: actions/allocate/allocate.go, terms: action=allocate turn, job: job.UID}
  reclaim.(*Action).reclaimForTask: null
  framework.(*Session).SubJobReady: null
  framework.(*Session).SubJobPipelined: null
  framework.(*Session).Evict: {file: framework/session.go, terms: action=reclaim evict, task: reclaimee}
  framework.(*Session).Pipeline: {file: framework/session.go, terms: action=reclaim pipeline, task: task}

  predicates.(*PredicatesPlugin).OnSessionOpen: null
  predicates.(*PredicatesPlugin).PrePredicate: null
  predicates.(*PredicatesPlugin).Predicate: null
  predicates.(*PredicatesPlugin).BatchNodeOrder: null
  predicates.(*predicatesPlugin).OnSessionOpen: {file: plugins/predicates/predicates.go, terms: plugin=predicates plugin, answers: [open]}
  predicates.(*predicatesPlugin).OnSessionOpen.func0: {file: plugins/predicates/predicates.go, answers: [PrePredicate, Predicate, NodeOrder]}

  nodeorder.(*NodeOrderPlugin).OnSessionOpen: null
  nodeorder.(*NodeOrderPlugin).NodeOrderFn: null
  nodeorder.(*NodeOrderPlugin).BatchNodeOrderFn: null
  nodeorder.(*nodeOrderPlugin).OnSessionOpen: {file: plugins/nodeorder/nodeorder.go, terms: plugin=nodeorder plugin, answers: [open]}
  nodeorder.(*nodeOrderPlugin).OnSessionOpen.func0: {file: plugins/nodeorder/nodeorder.go, answers: [NodeOrder]}
