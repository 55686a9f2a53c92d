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
  completed: {condition: Succeeded}
  failed: {condition: Failed}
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
