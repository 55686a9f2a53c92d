base: volcano-1.15
release: v1.14.4

sites:
  gangpreempt action: null
  gangreclaim action: null

functions:
  gangpreempt.(*Action).Execute: null
  gangreclaim.(*Action).Execute: null
  framework.(*Session).Preemptive: {file: framework/session_plugins.go, terms: Preemptive, task: candidate}
