# The kinds that are known without a user's file. description.go explains the fields.

# Kubeflow training operator v1.9.3
- &kubeflow
  apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  resource: pytorchjobs
  roles: [{at: spec.pytorchReplicaSpecs.*, replicas: replicas, template: template}]
  queue: spec.runPolicy.schedulingPolicy.queue
  priorityClass: spec.runPolicy.schedulingPolicy.priorityClass
  minMember: spec.runPolicy.schedulingPolicy.minAvailable
  minResources: spec.runPolicy.schedulingPolicy.minResources
  suspend: spec.runPolicy.suspend
  held: {condition: Suspended}
  completed: {condition: Succeeded}
  failed: {condition: Failed}
  managedBy: {field: spec.runPolicy.managedBy, in: [kubeflow.org/training-operator]}
  gangFlag: --gang-scheduler-name=volcano
  podGroup: "{name}"
  podName: "{name}-{role}-{index}"
  roleLabel: training.kubeflow.org/replica-type
  podsWaitForAdmission: true
  patchable: [template, priorityClass, minMember, minResources]
- <<: *kubeflow
  kind: TFJob
  resource: tfjobs
  roles: [{at: spec.tfReplicaSpecs.*, replicas: replicas, template: template}]
- <<: *kubeflow
  kind: XGBoostJob
  resource: xgboostjobs
  roles: [{at: spec.xgbReplicaSpecs.*, replicas: replicas, template: template}]
- <<: *kubeflow
  kind: PaddleJob
  resource: paddlejobs
  roles: [{at: spec.paddleReplicaSpecs.*, replicas: replicas, template: template}]
- <<: *kubeflow
  kind: JAXJob
  resource: jaxjobs
  roles: [{at: spec.jaxReplicaSpecs.*, replicas: replicas, template: template}]
- &mpi
  <<: *kubeflow
  kind: MPIJob
  resource: mpijobs
  roles: [{at: spec.mpiReplicaSpecs.*, replicas: replicas, template: template}]

# mpi-operator v0.8.0
- <<: *mpi
  apiVersion: kubeflow.org/v2beta1
  managedBy: {field: spec.runPolicy.managedBy, in: [kubeflow.org/mpi-operator]}
  gangFlag: --gang-scheduling=volcano
  roleLabel: training.kubeflow.org/job-role
  podsWaitForAdmission: false
  # The launcher's Job keeps its template.
  patchable: [queue, priorityClass, minMember, minResources]

# KubeRay v1.7.0
- &ray
  apiVersion: ray.io/v1
  kind: RayJob
  resource: rayjobs
  roles:
  - {at: spec.rayClusterSpec.headGroupSpec, name: headgroup, template: template}
  - {at: "spec.rayClusterSpec.workerGroupSpecs[*]", nameFrom: groupName, replicas: replicas, template: template}
  - {at: spec, name: submittergroup, template: submitterPodTemplate}
  queue: metadata.labels[volcano.sh/queue-name]
  priorityClass: metadata.labels[ray.io/priority-class-name]
  suspend: spec.suspend
  held: {field: status.jobDeploymentStatus, in: [Suspended]}
  completed: {field: status.jobDeploymentStatus, in: [Complete]}
  failed: {field: status.jobDeploymentStatus, in: [Failed, ValidationFailed]}
  managedBy: {field: spec.managedBy, in: [ray.io/kuberay-operator]}
  stopsPods: spec.shutdownAfterJobFinishes
  gangFlag: --batch-scheduler=volcano
  asksForVolcano: {field: "metadata.labels[ray.io/scheduler-name]", in: [volcano]}
  podGroup: ray-{name}-pg
  roleLabel: ray.io/group
- <<: *ray
  kind: RayCluster
  resource: rayclusters
  roles:
  - {at: spec.headGroupSpec, name: headgroup, template: template}
  - {at: "spec.workerGroupSpecs[*]", nameFrom: groupName, replicas: replicas, template: template}
  held: {condition: RayClusterSuspended}
  completed: {}
  failed: {}
  serves: true
  stopsPods: ""
  patchable: [template, replicas]

# Volcano v1.15.1
- apiVersion: batch.volcano.sh/v1alpha1
  kind: CronJob
  resource: cronjobs
  shortNames: [cronvcjob, cronvj]
  roles: [{at: "spec.jobTemplate.spec.tasks[*]", nameFrom: name, replicas: replicas, template: template}]
  queue: spec.jobTemplate.spec.queue
  priorityClass: spec.jobTemplate.spec.priorityClassName
  minMember: spec.jobTemplate.spec.minAvailable
- apiVersion: flow.volcano.sh/v1alpha1
  kind: JobFlow
  resource: jobflows
  shortNames: [jf]
  completed: {field: status.state.phase, in: [Succeed]}
  failed: {field: status.state.phase, in: [Failed]}
- apiVersion: flow.volcano.sh/v1alpha1
  kind: JobTemplate
  resource: jobtemplates
  shortNames: [jt]
  part: true
  roles: [{at: "spec.tasks[*]", nameFrom: name, replicas: replicas, template: template}]
  queue: spec.queue

# JobSet v0.12.0
- apiVersion: jobset.x-k8s.io/v1alpha2
  kind: JobSet
  resource: jobsets
  roles: [{at: "spec.replicatedJobs[*]", nameFrom: name, replicas: template.spec.parallelism, template: template.spec.template}]
  suspend: spec.suspend
  held: {condition: Suspended}
  completed: {condition: Completed}
  failed: {condition: Failed}
  managedBy: {field: spec.managedBy, in: [jobset.sigs.k8s.io/jobset-controller]}
  roleLabel: jobset.sigs.k8s.io/replicatedjob-name

# Kubeflow Trainer v2.3.0
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: TrainJob
  resource: trainjobs
  suspend: spec.suspend
  held: {condition: Suspended}
  completed: {condition: Complete}
  failed: {condition: Failed}
  managedBy: {field: spec.managedBy, in: [trainer.kubeflow.org/trainjob-controller]}
  roleLabel: jobset.sigs.k8s.io/replicatedjob-name
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: TrainingRuntime
  resource: trainingruntimes
  part: true
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: ClusterTrainingRuntime
  resource: clustertrainingruntimes
  part: true
  clusterWide: true

# LeaderWorkerSet v0.10.0
- apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  resource: leaderworkersets
  shortNames: [lws]
  roles:
  - {at: spec.leaderWorkerTemplate, name: leader, template: leaderTemplate}
  - {at: spec.leaderWorkerTemplate, name: worker, template: workerTemplate}
  queue: metadata.annotations[scheduling.volcano.sh/queue-name]
  serves: true
  gangFlag: "gangSchedulingManagement.schedulerProvider: volcano"

# spark-operator v2.5.2
- apiVersion: sparkoperator.k8s.io/v1beta2
  kind: SparkApplication
  resource: sparkapplications
  shortNames: [sparkapp]
  # A role's template is only what its pods start from.
  roles: [{at: spec.driver, name: driver}, {at: spec.executor, name: executor, replicas: instances}]
  queue: spec.batchSchedulerOptions.queue
  priorityClass: spec.batchSchedulerOptions.priorityClassName
  minResources: spec.batchSchedulerOptions.resources
  suspend: spec.suspend
  held: {field: status.applicationState.state, in: [SUSPENDED]}
  completed: {field: status.applicationState.state, in: [COMPLETED]}
  failed: {field: status.applicationState.state, in: [FAILED]}
  gangFlag: --enable-batch-scheduler
  asksForVolcano: {field: spec.batchScheduler, in: [volcano]}
  roleLabel: spark-role
