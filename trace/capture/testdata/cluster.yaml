# What is there before the tracer attaches. Nothing in it can be placed.
apiVersion: v1
kind: Namespace
metadata: {name: lab}
---
apiVersion: v1
kind: Node
metadata: {name: node-1, labels: {pool: general}}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  capacity: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: node-2, labels: {pool: general}}
status:
  allocatable: {cpu: "6", memory: 16Gi, pods: "110"}
  capacity: {cpu: "6", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: node-3, labels: {pool: general}}
status:
  allocatable: {cpu: "8", memory: 16Gi, pods: "110"}
  capacity: {cpu: "8", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: node-4, labels: {pool: general}}
spec: {taints: [{key: reserved, effect: NoSchedule}]}
status:
  allocatable: {cpu: "16", memory: 16Gi, pods: "110"}
  capacity: {cpu: "16", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: node-5, labels: {pool: small}}
status:
  allocatable: {cpu: "2", memory: 16Gi, pods: "110"}
  capacity: {cpu: "2", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: default}
spec: {weight: 1}
status: {state: Open}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: capped}
spec: {weight: 1, capability: {cpu: "2"}}
status: {state: Open}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard}
provisioner: example.com/disk
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: filler, namespace: lab}
spec: {minMember: 1, queue: default}
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: filler-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: filler, volcano.sh/preemptable: "true"}}
spec: {schedulerName: volcano, nodeName: node-5, containers: [{name: main, image: work, resources: {requests: {cpu: "2"}}}]}
status: {phase: Running}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: greedy, namespace: lab}
spec: {minMember: 1, queue: capped, minResources: {cpu: "3"}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: wide, namespace: lab}
spec: {minMember: 2, queue: default}
---
apiVersion: v1
kind: Pod
metadata: {name: wide-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: wide}}
spec: {schedulerName: volcano, containers: [{name: main, image: work, resources: {requests: {cpu: "7"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: wide-1, namespace: lab, annotations: {scheduling.k8s.io/group-name: wide}}
spec: {schedulerName: volcano, containers: [{name: main, image: work, resources: {requests: {cpu: "7"}}}]}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: short, namespace: lab}
spec: {minMember: 2, queue: default}
---
apiVersion: v1
kind: Pod
metadata: {name: short-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: short}}
spec: {schedulerName: volcano, containers: [{name: main, image: work, resources: {requests: {cpu: "1"}}}]}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: claimant, namespace: lab}
spec: {minMember: 1, queue: default}
---
apiVersion: v1
kind: Pod
metadata: {name: claimant-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: claimant}}
spec: {schedulerName: volcano, volumes: [{name: data, persistentVolumeClaim: {claimName: absent}}], containers: [{name: main, image: work, resources: {requests: {cpu: "1"}}}]}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: lost, namespace: lab}
spec: {minMember: 1, queue: nowhere}
---
apiVersion: v1
kind: Pod
metadata: {name: lost-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: lost}}
spec: {schedulerName: volcano, containers: [{name: main, image: work, resources: {requests: {cpu: "1"}}}]}
