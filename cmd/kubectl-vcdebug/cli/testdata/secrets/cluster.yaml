# Every value that starts with "canary" is a secret, and names where it is kept.
# written-whole/ is a trace of this file from a writer that trimmed neither the
# configuration nor messages; its second session has "canary2" in their place.
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data:
  other.conf: canary-other-key
  volcano-scheduler.conf: |
    # address: http://reader:canary-comment@prometheus
    actions: "enqueue, allocate, backfill"
    apiKey: canary-unknown-key
    tiers:
    - plugins:
      - name: priority # canary-line-comment
      - name: gang
        token: canary-beside-arguments
      - name: predicates
      - name: binpack
        arguments: {binpack.weight: 2, binpack.key: canary-argument}
      - name: arbiter
    configurations:
    - {name: allocate, arguments: {key: canary-action-argument}}
    metrics:
      address: http://canary-user:canary-url@prometheus/canary-path?key=canary-query
      authorization: Bearer canary-header
      elasticsearch.password: canary-elasticsearch
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: lab}, data: {key: canary-configmap}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: lab}, stringData: {key: canary-secret}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-scheduler, namespace: volcano-system}
spec:
  selector: {matchLabels: {app: volcano-scheduler}}
  template:
    metadata: {labels: {app: volcano-scheduler}}
    spec:
      volumes: [{name: config, configMap: {name: volcano-scheduler-configmap}}]
      containers:
      - name: volcano-scheduler
        image: volcanosh/vc-scheduler:v1.15.1
        args: [--scheduler-conf=/config/volcano-scheduler.conf, "--master=https://me:canary-scheduler-arg@api"]
        env: [{name: TOKEN, value: canary-scheduler-env}]
        volumeMounts: [{name: config, mountPath: /config}]
---
apiVersion: v1
kind: Node
metadata: {name: n1, annotations: {example.com/bmc: canary-node-annotation}}
status:
  allocatable: {cpu: 4, memory: 8Gi}
  conditions: [{type: Ready, status: "True", message: "script canary-node-condition passed"}]
---
apiVersion: arbiter.k8s.com.cn/v1alpha1
kind: Score
metadata: {name: flat, namespace: lab}
spec:
  weight: 1
  logic: |
    // canary-script-comment
    function score() { /* canary-script-block */ return 1 }
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: example.com/disk,
 parameters: {key: canary-class-parameter}, mountOptions: [password=canary-class-option]}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: data, annotations: {volume.kubernetes.io/key: canary-volume-annotation}}
spec:
  mountOptions: [password=canary-mount-option]
  csi: {driver: example.com, volumeHandle: data, volumeAttributes: {key: canary-volume-attribute}}
---
apiVersion: v1
kind: Pod
metadata:
  name: broken
  namespace: lab
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"env":"canary-last-applied"}'
    example.com/token: canary-annotation
    volcano.sh/note: canary-volcano-annotation
spec:
  schedulerName: volcano
  nodeName: n1
  volumes:
  - {name: inline, csi: {driver: example.com, volumeAttributes: {key: canary-inline-attribute}}}
  - {name: flex, flexVolume: {driver: example.com/flex, options: {key: canary-flex-option}}}
  initContainers: [{name: init, image: app, command: [canary-init-command]}]
  ephemeralContainers: [{name: debug, image: app, env: [{name: KEY, value: canary-ephemeral-env}]}]
  containers:
  - name: main
    image: app
    command: [canary-command]
    args: [canary-args]
    env: [{name: KEY, value: canary-env}]
    resources: {requests: {cpu: 3}}
    lifecycle: {postStart: {exec: {command: [canary-hook]}}}
    livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: canary-probe}]}}
status:
  phase: Pending
  conditions: [{type: Ready, status: "False", message: canary-pod-condition}]
  containerStatuses:
  - name: main
    state: {waiting: {reason: RunContainerError, message: 'exec: "canary-waiting": executable file not found in $PATH'}}
    lastState: {terminated: {exitCode: 1, message: canary-output}}
---
apiVersion: v1
kind: Event
metadata: {name: broken.1, namespace: lab}
involvedObject: {apiVersion: v1, kind: Pod, name: broken, namespace: lab}
type: Warning
reason: FailedPostStartHook
message: 'Exec lifecycle hook ([login canary-event]) for Container "main" failed'
---
apiVersion: v1
kind: Pod
metadata: {name: failed, namespace: lab}
spec: {schedulerName: volcano, nodeName: n1, containers: [{name: main, image: app}]}
status: {phase: Failed, reason: UnexpectedAdmissionError, message: "Pod was rejected: env KEY=canary-pod-message"}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: urgent, namespace: lab}
spec: {minMember: 1, priorityClassName: high}
status:
  phase: Inqueue
  conditions: [{type: Unschedulable, status: "True", message: 'Post "http://extender/canary-group-condition": refused'}]
---
apiVersion: v1
kind: Pod
metadata: {name: urgent-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: urgent}}
spec: {schedulerName: volcano, priorityClassName: high, containers: [{name: main, image: app, resources: {requests: {cpu: 2}}}]}
status:
  conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: canary-scheduled-condition}]
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: train, namespace: lab}
spec:
  plugins: {ssh: [--ssh-private-key=canary-job-plugin]}
  tasks:
  - name: worker
    replicas: 1
    template:
      metadata: {annotations: {example.com/token: canary-template-annotation}}
      spec: {containers: [{name: main, image: app, args: [canary-job-template], resources: {requests: {cpu: 1}}}]}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: aborted, namespace: lab}
spec: {tasks: [{name: worker, replicas: 1, template: {spec: {containers: [{name: main, image: app}]}}}]}
status: {state: {phase: Aborted, message: canary-job-state}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: etl, namespace: lab}
spec:
  template: {spec: {schedulerName: volcano, containers: [{name: main, image: app, command: [canary-batch-template]}]}}
status: {conditions: [{type: Failed, status: "True", message: canary-batch-condition}]}
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: bert, namespace: lab}
spec: {pytorchReplicaSpecs: {Master: {template: {spec: {containers: [{name: pytorch, args: [canary-custom-object]}]}}}}}
---
apiVersion: v1
kind: Event
metadata: {name: bert.1, namespace: lab}
involvedObject: {apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: bert, namespace: lab}
type: Warning
reason: FailedCreatePodGroup
message: 'admission webhook "policy.example.com" denied the request: the value canary-refusal is not allowed'
