# A workload of every described kind, with "acme" in every name. Tests vary the queue, the pool and the cpu.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: acme-a, labels: {acme.com/pool: acmegold}}
  status: {allocatable: {cpu: 500, memory: 2Ti, pods: 500, ephemeral-storage: 1Ti, acme.com/chip: 8}}
- {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: acmenight}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: acmehigh}, value: 10}

- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata: {name: acme-a, namespace: acme}
  spec:
    runPolicy: &policy {schedulingPolicy: {queue: QUEUE, priorityClass: acmehigh}}
    pytorchReplicaSpecs:
      Master: &one
        replicas: 1
        template: &pod
          metadata: {labels: {acme.com/team: acme}, annotations: {scheduling.volcano.sh/queue-name: QUEUE}}
          spec:
            schedulerName: volcano
            nodeSelector: &pool {acme.com/pool: POOL}
            containers:
            - &container {name: acme, image: acme/app, resources: &resources {requests: {cpu: CPU, memory: 1Gi}}}
            - {name: pytorch, image: acme/app}
            - {name: tensorflow, image: acme/app}
            - {name: xgboost, image: acme/app}
            - {name: paddle, image: acme/app}
            - {name: jax, image: acme/app}
            - {name: mpi, image: acme/app}
      Worker: &two {replicas: 2, template: *pod}
- apiVersion: kubeflow.org/v1
  kind: TFJob
  metadata: {name: acme-b, namespace: acme}
  spec: {runPolicy: *policy, tfReplicaSpecs: {Chief: *one, PS: *one, Evaluator: *one, Worker: *two}}
- apiVersion: kubeflow.org/v1
  kind: XGBoostJob
  metadata: {name: acme-c, namespace: acme}
  spec: {runPolicy: *policy, xgbReplicaSpecs: {Master: *one, Worker: *two}}
- apiVersion: kubeflow.org/v1
  kind: PaddleJob
  metadata: {name: acme-d, namespace: acme}
  spec: {runPolicy: *policy, paddleReplicaSpecs: {Worker: *two}}
- apiVersion: kubeflow.org/v1
  kind: JAXJob
  metadata: {name: acme-e, namespace: acme}
  spec: {runPolicy: *policy, jaxReplicaSpecs: {Worker: *two}}
- apiVersion: kubeflow.org/v1
  kind: MPIJob
  metadata: {name: acme-f, namespace: acme}
  spec: {runPolicy: *policy, mpiReplicaSpecs: {Launcher: *one, Worker: *two}}
- apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  metadata: {name: acme-g, namespace: acme}
  spec: {runPolicy: *policy, mpiReplicaSpecs: {Launcher: *one, Worker: *two}}
- apiVersion: kubeflow.org/v1
  kind: PyTorchJob
  metadata: {name: acme-elsewhere, namespace: acme}
  spec: {runPolicy: {managedBy: acme}, pytorchReplicaSpecs: {Worker: *two}}

- apiVersion: ray.io/v1
  kind: RayCluster
  metadata: {name: acme-h, namespace: acme, labels: &rayLabels {volcano.sh/queue-name: QUEUE, ray.io/priority-class-name: acmehigh}}
  spec: &ray
    enableInTreeAutoscaling: true
    headGroupSpec: {template: *pod}
    workerGroupSpecs: [{groupName: acme-small, replicas: 2, minReplicas: 1, maxReplicas: 3, numOfHosts: 2, template: *pod}]
- apiVersion: ray.io/v1
  kind: RayJob
  metadata: {name: acme-i, namespace: acme, labels: *rayLabels}
  spec: {rayClusterSpec: *ray, shutdownAfterJobFinishes: true}

- apiVersion: jobset.x-k8s.io/v1alpha2
  kind: JobSet
  metadata: {name: acme-j, namespace: acme}
  spec:
    managedBy: jobset.sigs.k8s.io/jobset-controller
    replicatedJobs:
    - {name: acmefirst, template: {spec: {template: *pod}}}
    - {name: acmerest, replicas: 5, template: {spec: {parallelism: 2, completions: 2, template: *pod}}}
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: ClusterTrainingRuntime
  metadata: {name: acme-shared}
  spec: &runtime
    mlPolicy: {numNodes: 1, torch: {}}
    podGroupPolicy: {volcano: {}}
    template:
      metadata: {annotations: {scheduling.volcano.sh/queue-name: QUEUE}}
      spec:
        replicatedJobs:
        - name: node
          template:
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
            spec: {template: {spec: {schedulerName: volcano, nodeSelector: *pool, containers: [{name: node, image: acme/app}]}}}
- {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainingRuntime, metadata: {name: acme-own, namespace: acme}, spec: *runtime}
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: TrainJob
  metadata: {name: acme-k, namespace: acme}
  spec: {runtimeRef: {name: acme-shared}, trainer: {numNodes: 2, resourcesPerNode: *resources}}
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: TrainJob
  metadata: {name: acme-l, namespace: acme}
  spec:
    runtimeRef: {name: acme-own, kind: TrainingRuntime, apiGroup: trainer.kubeflow.org}
    trainer: {numNodes: 2, resourcesPerNode: *resources}
- apiVersion: leaderworkerset.x-k8s.io/v1
  kind: LeaderWorkerSet
  metadata: {name: acme-m, namespace: acme, annotations: {scheduling.volcano.sh/queue-name: QUEUE}}
  spec: {replicas: 2, leaderWorkerTemplate: {size: 7, workerTemplate: *pod}}
- apiVersion: sparkoperator.k8s.io/v1beta2
  kind: SparkApplication
  metadata: {name: acme-n, namespace: acme}
  spec:
    type: Python
    mode: cluster
    image: acme/app
    batchScheduler: volcano
    batchSchedulerOptions: {queue: QUEUE}
    sparkConf:
      spark.executor.memoryOverhead: 3g
      spark.executor.instances: "3"
      spark.kubernetes.node.selector.acme.com/pool: POOL
      spark.executor.resource.chip.amount: "1"
      spark.executor.resource.chip.vendor: acme.com
      spark.kubernetes.driver.pod.name: acme-lead
    driver: {cores: 1, memory: 512m, sidecars: [*container]}
    executor: {cores: 2, memory: 4g, labels: {acme.com/team: acme}}

- apiVersion: batch.volcano.sh/v1alpha1
  kind: CronJob
  metadata: {name: acme-o, namespace: acme}
  spec:
    schedule: "@daily"
    jobTemplate: {spec: &job {queue: QUEUE, schedulerName: volcano, tasks: [{name: acmetask, replicas: 2, template: *pod}]}}
- {apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: acme-step, namespace: acme}, spec: *job}
- {apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: acme-p, namespace: acme}, spec: {flows: [{name: acme-step}]}}

- apiVersion: sim.acme.com/v1
  kind: AcmeSim
  metadata: {name: acme-q, namespace: acme, annotations: {acme.com/queue: QUEUE}}
  spec: &sim
    acmeLead: {acmePod: *pod}
    acmeParts: [{acmeID: AcmeSolver, acmeCount: 3, acmePod: *pod}]
    acmeExtras: {AcmeViewer: {acmePod: *pod}}
- {apiVersion: sim.acme.com/v1, kind: AcmeSim, metadata: {name: acme-r, namespace: acme}, spec: *sim, status: {acmePhase: AcmeDone}}
- apiVersion: sim.acme.com/v1
  kind: AcmeSim
  metadata: {name: acme-s, namespace: acme}
  spec: *sim
  status: {conditions: [{type: AcmeBroken, status: "True"}]}
