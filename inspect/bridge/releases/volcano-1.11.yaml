base: volcano-1.12
release: v1.11.2

sites:
  job-status: {in: close, calls: [framework.closeSession, framework.(*jobUpdater).UpdateAll, framework.(*jobUpdater).updateJob]}
  allocate choice lone: {in: allocate turn, break: framework.(*Statement).Allocate}
  allocate choice: {in: allocate turn, calls: [util.SelectBestNode], break: framework.(*Session).BestNodeFn}
  allocate commit: {in: allocate turn, calls: [framework.(*Statement).Commit]}
  backfill choice: {in: backfill action, calls: [util.SelectBestNode], break: framework.(*Session).BestNodeFn}

functions:
  framework.(*JobUpdater).UpdateAll: null
  framework.(*JobUpdater).updateJob: null
  framework.(*jobUpdater).UpdateAll: {file: framework/job_updater.go, terms: close}
  framework.(*jobUpdater).updateJob: {file: framework/job_updater.go, terms: job-status, job: "ju.jobQueue[index].UID", worker: true}
  allocate.(*Action).prioritizeNodes: null
  allocate.(*Action).allocateResourcesForTask: null
  util.SelectBestNodeAndScore: null
  util.SelectBestNode: {file: util/scheduler_helper.go, terms: choice}
