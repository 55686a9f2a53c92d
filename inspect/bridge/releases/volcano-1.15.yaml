# Where Volcano 1.15 takes each step. ../table.go describes the fields.
release: v1.15.1

sites:
  session: {calls: [scheduler.(*Scheduler).runOnce]}
  open: {in: session, calls: [framework.OpenSession]}
  close: {in: session, calls: [scheduler.(*Scheduler).runOnce.func1, framework.CloseSession]}
  job-status: {in: close, calls: [framework.closeSession, framework.(*JobUpdater).UpdateAll, framework.(*JobUpdater).updateJob]}

  enqueue action: {in: session, calls: [enqueue.(*Action).Execute]}
  enqueue turn: {in: enqueue action, break: framework.(*Session).JobEnqueueable}
  enqueue turn unvoted: {in: enqueue action, break: framework.(*Session).JobEnqueued}
  enqueue ask JobEnqueueable: {in: enqueue action, calls: [framework.(*Session).JobEnqueueable]}
  enqueue admit: {in: enqueue action, calls: [framework.(*Session).JobEnqueued]}

  allocate action: {in: session, calls: [allocate.(*Action).Execute]}
  allocate admit: {in: allocate action, calls: [allocate.(*Action).buildAllocateContext]}
  allocate ask JobValid: {in: allocate admit, calls: [framework.(*Session).JobValid]}
  allocate queue: {in: allocate action, calls: [allocate.(*Action).allocateResources], break: framework.(*Session).Overused}
  allocate ask Overused: {in: allocate queue, calls: [framework.(*Session).Overused]}
  allocate turn: {in: allocate queue, calls: [allocate.(*Action).allocateResourcesForTasks]}
  allocate task: {in: allocate turn, break: framework.(*Session).Allocatable}
  allocate ask Allocatable: {in: allocate turn, calls: [framework.(*Session).Allocatable]}
  allocate ask PrePredicate: {in: allocate turn, calls: [framework.(*Session).PrePredicateFn]}
  allocate filter: {in: allocate turn, calls: [util.(*predicateHelper).PredicateNodes]}
  allocate choice lone: {in: allocate turn, calls: [allocate.(*Action).prioritizeNodes]}
  allocate score: {in: allocate choice lone, calls: [util.PrioritizeNodes]}
  allocate choice: {in: allocate choice lone, calls: [util.SelectBestNodeAndScore], break: framework.(*Session).BestNodeFn}
  allocate allocate: {in: allocate turn, calls: [allocate.(*Action).allocateResourcesForTask, framework.(*Statement).Allocate]}
  allocate pipeline: {in: allocate turn, calls: [allocate.(*Action).allocateResourcesForTask, framework.(*Statement).Pipeline]}
  allocate ask JobReady: {in: allocate turn, calls: [framework.(*Session).SubJobReady, framework.(*Session).JobReady]}
  allocate ask JobPipelined: {in: allocate turn, calls: [framework.(*Session).SubJobPipelined, framework.(*Session).JobPipelined]}
  allocate commit: {in: allocate queue, calls: [framework.(*Statement).Commit]}
  allocate discard: {in: allocate turn, calls: [framework.(*Statement).Discard]}
  allocate hold: {in: allocate queue, break: framework.(*Session).JobPipelined}

  backfill action: {in: session, calls: [backfill.(*Action).Execute]}
  backfill queue: {in: backfill action, calls: [backfill.(*Action).pickUpPendingTasks]}
  backfill ask JobValid: {in: backfill queue, calls: [framework.(*Session).JobValid]}
  backfill turn: {in: backfill queue, break: framework.(*Session).PrePredicateFn}
  backfill task: {in: backfill action, break: framework.(*Session).PrePredicateFn}
  backfill ask PrePredicate: {in: backfill action, calls: [framework.(*Session).PrePredicateFn]}
  backfill filter: {in: backfill action, calls: [util.(*predicateHelper).PredicateNodes]}
  backfill score: {in: backfill action, calls: [util.PrioritizeNodes]}
  backfill choice lone: {in: backfill action, break: framework.(*Session).Allocate}
  backfill choice: {in: backfill action, calls: [util.SelectBestNodeAndScore], break: framework.(*Session).BestNodeFn}
  backfill allocate: {in: backfill action, calls: [framework.(*Session).Allocate]}
  backfill ask JobReady: {in: backfill allocate, calls: [framework.(*Session).JobReady]}
  backfill commit: {in: backfill allocate, calls: [framework.(*Session).dispatch]}
  backfill hold: {in: backfill allocate, break: framework.(*Session).Allocate}

  preempt action: {in: session, calls: [preempt.(*Action).Execute]}
  preempt ask JobValid: {in: preempt action, calls: [framework.(*Session).JobValid]}
  preempt ask JobStarving: {in: preempt action, calls: [framework.(*Session).JobStarving]}
  preempt turn: {in: preempt action, break: preempt.(*Action).preempt}
  preempt task: {in: preempt action, calls: [preempt.(*Action).preempt]}
  preempt ask PrePredicate: {in: preempt task, calls: [framework.(*Session).PrePredicateFn]}
  preempt filter: {in: preempt task, calls: [util.(*predicateHelper).PredicateNodes]}
  preempt nodes: {in: preempt task, calls: [preempt.(*Action).normalPreempt]}
  preempt score: {in: preempt nodes, calls: [util.PrioritizeNodes]}
  preempt attempt: {in: preempt nodes, break: framework.(*Session).Preemptable}
  preempt ask Preemptable: {in: preempt nodes, calls: [framework.(*Session).Preemptable]}
  preempt ask Allocatable: {in: preempt nodes, calls: [framework.(*Session).Allocatable]}
  preempt evict: {in: preempt nodes, calls: [framework.(*Statement).Evict]}
  preempt pipeline: {in: preempt nodes, calls: [framework.(*Statement).Pipeline]}
  preempt attempt topology: {in: preempt task, calls: [preempt.(*Action).topologyAwarePreempt]}
  preempt ask Preemptable topology: {in: preempt attempt topology, break: framework.(*Session).Preemptable}
  preempt score topology: {in: preempt attempt topology}
  preempt ask Allocatable topology: {in: preempt attempt topology}
  preempt evict topology: {in: preempt attempt topology, calls: [preempt.prepareCandidate, framework.(*Statement).Evict]}
  preempt pipeline topology: {in: preempt attempt topology, calls: [framework.(*Statement).Pipeline]}
  preempt ask JobPipelined: {in: preempt action, calls: [framework.(*Session).JobPipelined]}
  preempt commit: {in: preempt action, calls: [framework.(*Statement).Commit]}
  preempt discard: {in: preempt action, calls: [framework.(*Statement).Discard]}

  reclaim action: {in: session, calls: [reclaim.(*Action).Execute]}
  reclaim ask JobValid: {in: reclaim action, calls: [framework.(*Session).JobValid]}
  reclaim ask JobStarving: {in: reclaim action, calls: [framework.(*Session).JobStarving]}
  reclaim queue: {in: reclaim action, break: framework.(*Session).Overused}
  reclaim ask Overused: {in: reclaim action, calls: [framework.(*Session).Overused]}
  reclaim turn: {in: reclaim action, break: framework.(*Session).JobStarving}
  reclaim task: {in: reclaim action, break: framework.(*Session).Preemptive}
  reclaim ask Preemptive: {in: reclaim action, calls: [framework.(*Session).Preemptive]}
  reclaim ask PrePredicate: {in: reclaim action, calls: [framework.(*Session).PrePredicateFn]}
  reclaim nodes: {in: reclaim action, calls: [reclaim.(*Action).reclaimForTask]}
  reclaim filter: {in: reclaim nodes, calls: [util.(*predicateHelper).PredicateNodes]}
  reclaim attempt: {in: reclaim nodes}
  reclaim ask Reclaimable: {in: reclaim nodes, calls: [framework.(*Session).Reclaimable]}
  reclaim evict: {in: reclaim nodes, calls: [framework.(*Statement).Evict]}
  reclaim pipeline: {in: reclaim nodes, calls: [framework.(*Statement).Pipeline]}
  reclaim ask JobPipelined: {in: reclaim action, calls: [framework.(*Session).JobPipelined]}
  reclaim commit: {in: reclaim action, calls: [framework.(*Statement).Commit]}
  reclaim discard: {in: reclaim action, calls: [framework.(*Statement).Discard]}

  shuffle action: {in: session, calls: [shuffle.(*Action).Execute]}
  gangpreempt action: {in: session, calls: [gangpreempt.(*Action).Execute]}
  gangreclaim action: {in: session, calls: [gangreclaim.(*Action).Execute]}

functions:
  scheduler.(*Scheduler).runOnce: {file: scheduler.go, line: 124, terms: open}
  scheduler.(*Scheduler).runOnce.func1: {file: scheduler.go, line: 143, terms: close}
  framework.OpenSession: {file: framework/framework.go, line: 34, terms: open}
  framework.CloseSession: {file: framework/framework.go, line: 63, terms: close}
  framework.closeSession: {file: framework/session.go, line: 558, terms: close}
  framework.(*JobUpdater).UpdateAll: {file: framework/job_updater.go, line: 63, terms: close}
  framework.(*JobUpdater).updateJob: {file: framework/job_updater.go, line: 112, terms: job-status, job: "ju.jobQueue[index].UID", worker: true}

  enqueue.(*Action).Execute: {file: actions/enqueue/enqueue.go, line: 44, terms: action=enqueue action}
  allocate.(*Action).Execute: {file: actions/allocate/allocate.go, line: 122, terms: action=allocate action}
  backfill.(*Action).Execute: {file: actions/backfill/backfill.go, line: 58, terms: action=backfill action}
  preempt.(*Action).Execute: {file: actions/preempt/preempt.go, line: 101, terms: action=preempt action}
  reclaim.(*Action).Execute: {file: actions/reclaim/reclaim.go, line: 56, terms: action=reclaim action}
  shuffle.(*Action).Execute: {file: actions/shuffle/shuffle.go, line: 48, terms: action=shuffle action}
  gangpreempt.(*Action).Execute: {file: actions/gangpreempt/gangpreempt.go, line: 78, terms: action=gangpreempt action}
  gangreclaim.(*Action).Execute: {file: actions/gangreclaim/gangreclaim.go, line: 78, terms: action=gangreclaim action}
  allocate.(*Action).buildAllocateContext: {file: actions/allocate/allocate.go, line: 142, terms: action=allocate action}
  allocate.(*Action).allocateResources: {file: actions/allocate/allocate.go, line: 283, terms: action=allocate action}
  allocate.(*Action).allocateResourcesForTasks: {file: actions/allocate/allocate.go, line: 719, terms: action=allocate turn, job: subJob.Job}
  allocate.(*Action).prioritizeNodes: {file: actions/allocate/allocate.go, line: 882, terms: action=allocate choice, task: task}
  allocate.(*Action).allocateResourcesForTask: {file: actions/allocate/allocate.go, line: 953, terms: action=allocate allocate pipeline}
  backfill.(*Action).pickUpPendingTasks: {file: actions/backfill/backfill.go, line: 120, terms: action=backfill action}
  preempt.(*Action).preempt: {file: actions/preempt/preempt.go, line: 293, terms: action=preempt task, task: preemptor}
  preempt.(*Action).normalPreempt: {file: actions/preempt/preempt.go, line: 329, terms: action=preempt task, task: preemptor}
  preempt.(*Action).topologyAwarePreempt: {file: actions/preempt/preempt.go, line: 471, terms: action=preempt task, task: preemptor}
  preempt.prepareCandidate: {file: actions/preempt/preempt.go, line: 539, terms: action=preempt attempt permit}
  reclaim.(*Action).reclaimForTask: {file: actions/reclaim/reclaim.go, line: 175, terms: action=reclaim task, task: task}

  framework.(*Session).JobValid: {file: framework/session_plugins.go, line: 564, terms: JobValid, job: obj.(data).UID}
  framework.(*Session).JobEnqueueable: {file: framework/session_plugins.go, line: 582, terms: JobEnqueueable, job: obj.(data).UID}
  framework.(*Session).JobReady: {file: framework/session_plugins.go, line: 483, terms: JobReady, job: obj.(data).UID}
  framework.(*Session).JobPipelined: {file: framework/session_plugins.go, line: 505, terms: JobPipelined, job: obj.(data).UID}
  framework.(*Session).JobStarving: {file: framework/session_plugins.go, line: 537, terms: JobStarving, job: obj.(data).UID}
  framework.(*Session).JobEnqueued: {file: framework/session_plugins.go, line: 613, terms: admit, job: obj.(data).UID}
  framework.(*Session).SubJobReady: {file: framework/session_plugins.go, line: 424, terms: JobReady}
  framework.(*Session).SubJobPipelined: {file: framework/session_plugins.go, line: 448, terms: JobPipelined}
  framework.(*Session).Overused: {file: framework/session_plugins.go, line: 365, terms: Overused, queue: queue.Name}
  framework.(*Session).Allocatable: {file: framework/session_plugins.go, line: 405, terms: Allocatable, task: candidate}
  framework.(*Session).Preemptable: {file: framework/session_plugins.go, line: 274, terms: Preemptable, task: preemptor}
  framework.(*Session).Reclaimable: {file: framework/session_plugins.go, line: 225, terms: Reclaimable, task: reclaimer}
  framework.(*Session).Preemptive: {file: framework/session_plugins.go, line: 385, terms: Preemptive, task: "candidates[0]"}
  framework.(*Session).PrePredicateFn: {file: framework/session_plugins.go, line: 949, terms: PrePredicate, task: task}
  framework.(*Session).QueueOrderFn: {file: framework/session_plugins.go, line: 775, terms: QueueOrder}
  framework.(*Session).JobOrderFn: {file: framework/session_plugins.go, line: 737, terms: JobOrder}
  framework.(*Session).TaskOrderFn: {file: framework/session_plugins.go, line: 838, terms: TaskOrder}
  framework.(*Session).PredicateFn: {file: framework/session_plugins.go, line: 850, terms: filter}
  framework.(*Session).NodeOrderMapFn: {file: framework/session_plugins.go, line: 1040, terms: score}
  framework.(*Session).BatchNodeOrderFn: {file: framework/session_plugins.go, line: 1012, terms: score}
  util.(*predicateHelper).PredicateNodes: {file: util/predicate_helper.go, line: 45, terms: filter, task: task}
  util.PrioritizeNodes: {file: util/scheduler_helper.go, line: 78, terms: score, task: task}
  framework.(*Session).BestNodeFn: {file: framework/session_plugins.go, line: 970, terms: choice, task: task}
  util.SelectBestNodeAndScore: {file: util/scheduler_helper.go, line: 195, terms: choice}
  framework.(*Session).Allocate: {file: framework/session.go, line: 752, terms: action=backfill allocate, task: task}
  framework.(*Session).dispatch: {file: framework/session.go, line: 804, terms: action=backfill commit, task: task}
  framework.(*Statement).Allocate: {file: framework/statement.go, line: 246, terms: allocate, task: task}
  framework.(*Statement).Pipeline: {file: framework/statement.go, line: 140, terms: pipeline, task: task}
  framework.(*Statement).Evict: {file: framework/statement.go, line: 72, terms: evict, task: reclaimee}
  framework.(*Statement).Commit: {file: framework/statement.go, line: 392, terms: commit, operations: s.operations}
  framework.(*Statement).Discard: {file: framework/statement.go, line: 365, terms: discard, operations: s.operations}

  priority.(*priorityPlugin).OnSessionOpen: {file: plugins/priority/priority.go, line: 49, terms: plugin=priority plugin, answers: [open]}
  priority.(*priorityPlugin).OnSessionOpen.func1: {file: plugins/priority/priority.go, line: 50, terms: plugin=priority TaskOrder, answers: [TaskOrder]}
  priority.(*priorityPlugin).OnSessionOpen.func2: {file: plugins/priority/priority.go, line: 71, terms: plugin=priority JobOrder, answers: [JobOrder]}
  priority.(*priorityPlugin).OnSessionOpen.func4: {file: plugins/priority/priority.go, line: 111, terms: plugin=priority Preemptable, answers: [Preemptable], task: preemptor}
  priority.(*priorityPlugin).OnSessionOpen.func6: {file: plugins/priority/priority.go, line: 174, terms: plugin=priority JobStarving, answers: [JobStarving], job: obj.(data).UID}

  gang.(*gangPlugin).OnSessionOpen: {file: plugins/gang/gang.go, line: 57, terms: plugin=gang plugin, answers: [open]}
  gang.(*gangPlugin).OnSessionOpen.func1: {file: plugins/gang/gang.go, line: 58, terms: plugin=gang JobValid, answers: [JobValid], job: obj.(data).UID}
  gang.(*gangPlugin).OnSessionOpen.func2: {file: plugins/gang/gang.go, line: 97, terms: plugin=gang Preemptable Reclaimable, answers: [Preemptable, Reclaimable], task: preemptor}
  gang.(*gangPlugin).OnSessionOpen.func4: {file: plugins/gang/gang.go, line: 139, terms: plugin=gang JobOrder, answers: [JobOrder]}
  gang.(*gangPlugin).OnSessionOpen.func6: {file: plugins/gang/gang.go, line: 191, terms: plugin=gang JobReady, answers: [JobReady], job: obj.(data).UID}
  gang.(*gangPlugin).OnSessionOpen.func8: {file: plugins/gang/gang.go, line: 204, terms: plugin=gang JobPipelined, answers: [JobPipelined], job: obj.(data).UID}
  gang.(*gangPlugin).OnSessionOpen.func10: {file: plugins/gang/gang.go, line: 221, terms: plugin=gang JobStarving, answers: [JobStarving], job: obj.(data).UID}

  conformance.(*conformancePlugin).OnSessionOpen: {file: plugins/conformance/conformance.go, line: 46, terms: plugin=conformance plugin, answers: [open]}
  conformance.(*conformancePlugin).OnSessionOpen.func1: {file: plugins/conformance/conformance.go, line: 47, terms: plugin=conformance Preemptable Reclaimable, answers: [Preemptable, Reclaimable], task: evictor}

  overcommit.(*overcommitPlugin).OnSessionOpen: {file: plugins/overcommit/overcommit.go, line: 74, terms: plugin=overcommit plugin, answers: [open]}
  overcommit.(*overcommitPlugin).OnSessionOpen.func1: {file: plugins/overcommit/overcommit.go, line: 112, terms: plugin=overcommit JobEnqueueable, answers: [JobEnqueueable], job: obj.(data).UID}

  drf.(*drfPlugin).OnSessionOpen: {file: plugins/drf/drf.go, line: 186, terms: plugin=drf plugin, answers: [open]}
  drf.(*drfPlugin).OnSessionOpen.func1: {file: plugins/drf/drf.go, line: 222, terms: plugin=drf Preemptable, answers: [Preemptable], task: preemptor}
  drf.(*drfPlugin).OnSessionOpen.func2: {file: plugins/drf/drf.go, line: 266, terms: plugin=drf QueueOrder, answers: [QueueOrder]}
  drf.(*drfPlugin).OnSessionOpen.func3: {file: plugins/drf/drf.go, line: 280, terms: plugin=drf Reclaimable, answers: [Reclaimable], task: reclaimer}
  drf.(*drfPlugin).OnSessionOpen.func4: {file: plugins/drf/drf.go, line: 370, terms: plugin=drf JobOrder, answers: [JobOrder]}

  proportion.(*proportionPlugin).OnSessionOpen: {file: plugins/proportion/proportion.go, line: 90, terms: plugin=proportion plugin, answers: [open]}
  proportion.(*proportionPlugin).OnSessionOpen.func1: {file: plugins/proportion/proportion.go, line: 266, terms: plugin=proportion QueueOrder, answers: [QueueOrder]}
  proportion.(*proportionPlugin).OnSessionOpen.func2: {file: plugins/proportion/proportion.go, line: 286, terms: plugin=proportion Reclaimable, answers: [Reclaimable], task: reclaimer}
  proportion.(*proportionPlugin).OnSessionOpen.func3: {file: plugins/proportion/proportion.go, line: 319, terms: plugin=proportion Overused, answers: [Overused], queue: obj.(data).Name}
  proportion.(*proportionPlugin).OnSessionOpen.func5: {file: plugins/proportion/proportion.go, line: 357, terms: plugin=proportion Allocatable, answers: [Allocatable], task: candidate}
  proportion.(*proportionPlugin).OnSessionOpen.func7: {file: plugins/proportion/proportion.go, line: 383, terms: plugin=proportion Preemptive, answers: [Preemptive]}
  proportion.(*proportionPlugin).OnSessionOpen.func8: {file: plugins/proportion/proportion.go, line: 388, terms: plugin=proportion PrePredicate, answers: [PrePredicate], task: task}
  proportion.(*proportionPlugin).OnSessionOpen.func9: {file: plugins/proportion/proportion.go, line: 402, terms: plugin=proportion JobEnqueueable, answers: [JobEnqueueable], job: obj.(data).UID}

  capacity.(*capacityPlugin).OnSessionOpen: {file: plugins/capacity/capacity.go, line: 437, terms: plugin=capacity plugin, answers: [open]}
  capacity.(*capacityPlugin).OnSessionOpen.func1: {file: plugins/capacity/capacity.go, line: 459, terms: plugin=capacity Reclaimable, answers: [Reclaimable], task: reclaimer}
  capacity.(*capacityPlugin).OnSessionOpen.func3: {file: plugins/capacity/capacity.go, line: 648, terms: plugin=capacity Preemptive, answers: [Preemptive]}
  capacity.(*capacityPlugin).OnSessionOpen.func4: {file: plugins/capacity/capacity.go, line: 717, terms: plugin=capacity Allocatable, answers: [Allocatable], task: candidate}
  capacity.(*capacityPlugin).OnSessionOpen.func5: {file: plugins/capacity/capacity.go, line: 742, terms: plugin=capacity JobEnqueueable, answers: [JobEnqueueable], job: obj.(data).UID}
  capacity.(*capacityPlugin).OnSessionOpen.func6: {file: plugins/capacity/capacity.go, line: 802, terms: plugin=capacity PrePredicate, answers: [PrePredicate], task: task}
  capacity.(*capacityPlugin).buildQueueAttrs.func1: {file: plugins/capacity/capacity.go, line: 1183, terms: plugin=capacity QueueOrder, answers: [QueueOrder]}
  capacity.(*capacityPlugin).buildHierarchicalQueueAttrs.func1: {file: plugins/capacity/capacity.go, line: 1348, terms: plugin=capacity QueueOrder, answers: [QueueOrder]}

  predicates.(*PredicatesPlugin).OnSessionOpen: {file: plugins/predicates/predicates.go, line: 192, terms: plugin=predicates plugin, answers: [open]}
  predicates.(*PredicatesPlugin).PrePredicate: {file: plugins/predicates/predicates.go, line: 439, terms: plugin=predicates PrePredicate, answers: [PrePredicate], task: task}
  predicates.(*PredicatesPlugin).Predicate: {file: plugins/predicates/predicates.go, line: 648, terms: plugin=predicates Predicate, answers: [Predicate], task: task}
  predicates.(*PredicatesPlugin).BatchNodeOrder: {file: plugins/predicates/predicates.go, line: 758, terms: plugin=predicates NodeOrder, answers: [NodeOrder], task: task}

  nodeorder.(*NodeOrderPlugin).OnSessionOpen: {file: plugins/nodeorder/nodeorder.go, line: 181, terms: plugin=nodeorder plugin, answers: [open]}
  nodeorder.(*NodeOrderPlugin).NodeOrderFn: {file: plugins/nodeorder/nodeorder.go, line: 350, terms: plugin=nodeorder NodeOrder, answers: [NodeOrder], task: task}
  nodeorder.(*NodeOrderPlugin).BatchNodeOrderFn: {file: plugins/nodeorder/nodeorder.go, line: 369, terms: plugin=nodeorder NodeOrder, answers: [NodeOrder], task: task}

  binpack.(*binpackPlugin).OnSessionOpen: {file: plugins/binpack/binpack.go, line: 164, terms: plugin=binpack plugin, answers: [open]}
  binpack.BinPackingScore: {file: plugins/binpack/binpack.go, line: 206, terms: plugin=binpack NodeOrder, answers: [NodeOrder], task: task}

  sla.(*slaPlugin).OnSessionOpen: {file: plugins/sla/sla.go, line: 84, terms: plugin=sla plugin, answers: [open]}
  sla.(*slaPlugin).OnSessionOpen.func1: {file: plugins/sla/sla.go, line: 108, terms: plugin=sla JobOrder, answers: [JobOrder]}
  sla.(*slaPlugin).OnSessionOpen.func2: {file: plugins/sla/sla.go, line: 136, terms: plugin=sla JobEnqueueable JobPipelined, answers: [JobEnqueueable, JobPipelined], job: obj.(data).UID}

  resourcequota.(*resourceQuotaPlugin).OnSessionOpen: {file: plugins/resourcequota/resourcequota.go, line: 52, terms: plugin=resourcequota plugin, answers: [open]}
  resourcequota.(*resourceQuotaPlugin).OnSessionOpen.func1: {file: plugins/resourcequota/resourcequota.go, line: 55, terms: plugin=resourcequota JobEnqueueable, answers: [JobEnqueueable], job: obj.(data).UID}

  pdb.(*pdbPlugin).OnSessionOpen: {file: plugins/pdb/pdb.go, line: 55, terms: plugin=pdb plugin, answers: [open]}
  pdb.(*pdbPlugin).OnSessionOpen.func2: {file: plugins/pdb/pdb.go, line: 129, terms: plugin=pdb Preemptable Reclaimable, answers: [Preemptable, Reclaimable], task: preemptor}

  cdp.(*CooldownProtectionPlugin).OnSessionOpen: {file: plugins/cdp/cdp.go, line: 74, terms: plugin=cdp plugin, answers: [open]}
  cdp.(*CooldownProtectionPlugin).OnSessionOpen.func1: {file: plugins/cdp/cdp.go, line: 75, terms: plugin=cdp Preemptable Reclaimable, answers: [Preemptable, Reclaimable], task: evictingTask}

  nodegroup.(*nodeGroupPlugin).OnSessionOpen: {file: plugins/nodegroup/nodegroup.go, line: 260, terms: plugin=nodegroup plugin, answers: [open]}
  nodegroup.(*nodeGroupPlugin).OnSessionOpen.func1: {file: plugins/nodegroup/nodegroup.go, line: 270, terms: plugin=nodegroup NodeOrder, answers: [NodeOrder], task: task}
  nodegroup.(*nodeGroupPlugin).OnSessionOpen.func2: {file: plugins/nodegroup/nodegroup.go, line: 295, terms: plugin=nodegroup Predicate, answers: [Predicate], task: task}

  usage.(*usagePlugin).OnSessionOpen: {file: plugins/usage/usage.go, line: 113, terms: plugin=usage plugin, answers: [open]}
  usage.(*usagePlugin).OnSessionOpen.func2: {file: plugins/usage/usage.go, line: 126, terms: plugin=usage Predicate, answers: [Predicate], task: task}
  usage.(*usagePlugin).OnSessionOpen.func3: {file: plugins/usage/usage.go, line: 158, terms: plugin=usage NodeOrder, answers: [NodeOrder], task: task}
