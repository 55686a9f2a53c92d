# Every private value here holds "acme", a part of an address, or 424242.
apiVersion: v1
kind: ConfigMap
metadata: {name: acme-scheduler-configmap, namespace: acme-system}
data:
  volcano-scheduler.conf: |
    # Ask the acme platform team first.
    actions: "enqueue, allocate"
    tiers:
    - plugins: [{name: gang}, {name: predicates}, {name: proportion}, {name: nodegroup, arguments: {strict: false}}]
    - plugins:
      - {name: acme-plugin, arguments: {acme.mode: true}}
      - {name: extender, arguments: &acme {extender.acmeKey: acme, extender.urlPrefix: "acme:8080"}}
      - {name: binpack, acmeFlag: true, arguments: {binpack.resources: "acme.example/fpga, nvidia.com/gpu", binpack.resources.acme.example/fpga: 2}}
      - {name: arbiter, arguments: {arbiter.namespace: acme}}
    metrics: {type: elasticsearch, authorization: Bearer acme, address: "https://es.acme.example", elasticsearch.username: acme, elasticsearch.password: acme}
---
apiVersion: v1
kind: Node
metadata:
  name: ip-172-31-5-6.acme.example
  labels:
    kubernetes.io/hostname: ip-172-31-5-6
    acme.example/generation: "3"
    node-role.kubernetes.io/acme: ""
    feature.node.kubernetes.io/acme-rack: "true"
    acme.node.kubernetes.io/rack: "true"
spec:
  providerID: aws:///acme/i-424242
status:
  allocatable: {cpu: 8, memory: 8Gi, nvidia.com/gpu: 4}
  addresses: [{type: InternalIP, address: 172.31.5.6}]
  images: [{names: [registry.acme.example/acme/model:424242], sizeBytes: 1000}]
  conditions:
  - {type: Ready, status: "True", reason: KubeletReady, message: acme kubelet is ready}
  - {type: AcmeAgentHealthy, status: "True"}
---
apiVersion: v1
kind: Node
metadata:
  name: ip-172-31-5-7.acme.example
  labels:
    kubernetes.io/hostname: ip-172-31-5-7.acme.example
    acme.example/generation: "12"
    acme.example/account: "424242"
    topology.kubernetes.io/zone: acme-east
    volcano.sh/nodegroup-name: acme-pool
spec:
  taints: [{key: acme.example/reserved, value: acme, effect: NoSchedule}]
status:
  allocatable: {cpu: 8, memory: 8Gi, nvidia.com/gpu: 4}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: acme}
spec:
  type: acme
  affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [acme-pool]}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: acme-train
  namespace: acme
  ownerReferences: [{apiVersion: ml.acme.example/v1, kind: AcmeJob, name: acme-train, uid: acme-uid, controller: true}]
spec: {minMember: 1, queue: acme, minTaskMember: {acme-worker: 1}}
status:
  phase: Inqueue
  conditions: [{type: Unschedulable, status: "True", reason: NotEnoughResources, message: "acme-train-acme-worker-10 failed on 172.31.5.6"},
    {type: AcmeApproved, status: "True", reason: AskedACME424242}]
---
apiVersion: v1
kind: Pod
metadata:
  name: acme-train-acme-worker-10
  namespace: acme
  labels: {acme.example/owner: acme, app: acme}
  annotations: {scheduling.k8s.io/group-name: acme-train, volcano.sh/task-spec: acme-worker, volcano.sh/preemptable: "false"}
spec:
  schedulerName: volcano
  nodeSelector: {acme.example/account: "424242"}
  tolerations: [{key: acme.example/reserved, value: acme}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: acme.example/generation, operator: Gt, values: ["4"]}]
          matchFields: [{key: metadata.name, operator: In, values: [ip-172-31-5-7.acme.example]}]
  volumes: [{name: acme-data, persistentVolumeClaim: {claimName: acme-data}}]
  containers:
  - name: acme
    image: registry.acme.example/acme/model:424242
    ports: [{containerPort: 80, hostPort: 80, hostIP: 172.31.5.7}]
    resources: {limits: {cpu: 1, nvidia.com/gpu: 1}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: acme-data, namespace: acme, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
spec: {volumeName: acme-volume, storageClassName: acme-fast}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: acme-volume}
spec:
  storageClassName: acme-fast
  claimRef: {namespace: acme, name: acme-data}
  csi: {driver: disk.acme.example, volumeHandle: vol-424242}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [acme-east]}]}]}}
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: ip-172-31-5-7.acme.example}
spec:
  drivers: [{name: disk.acme.example, nodeID: i-424242, allocatable: {count: 10}}]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: acme-fast}
provisioner: disk.acme.example
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-ip-172-31-5-6.acme.example, namespace: kube-system}
spec: {nodeName: ip-172-31-5-6.acme.example, priorityClassName: system-node-critical, containers: [{name: acme}]}
---
# Their indexes are kept, and are also parts of the addresses.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: acme-store, namespace: acme}
spec:
  replicas: 180
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: acme-store}}
  template: {metadata: {labels: {app: acme-store}}, spec: {containers: [{name: acme}]}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: acme, namespace: acme}
spec:
  hard: {acme-fast.storageclass.storage.k8s.io/requests.storage: 1Ti, count/acmejobs.ml.acme.example: 5, requests.acme.example/fpga: 2, requests.cpu: 9}
---
apiVersion: v1
kind: Event
metadata: {name: acme.1, namespace: acme}
type: Warning
reason: FailedCreate
involvedObject: {apiVersion: ml.acme.example/v1, kind: AcmeJob, namespace: acme, name: acme-train}
source: {component: acme-operator, host: ip-172-31-5-6.acme.example}
message: 'pods "acme-x" is forbidden: exceeded quota: acme, requested: requests.cpu=2; see https://wiki.acme.example/424242 or account 424242'
---
apiVersion: v1
kind: LimitRange
metadata: {name: acme-range, namespace: acme-dev}
spec:
  limits: [{type: Container, max: {acme.example/fpga: 8}}, {type: acme.example/Image, max: {storage: 1Gi}}]
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: acme-sandbox}
handler: acme-runsc
overhead: {podFixed: {acme.example/fpga: 1}}
scheduling:
  nodeSelector: {acme.example/sandbox: acme}
  tolerations: [{key: acme.example/sandbox, value: acme}]
