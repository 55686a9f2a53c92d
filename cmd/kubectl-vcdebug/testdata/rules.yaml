# Eight nodes that differ in what kube-scheduler's filters read, and the pods and
# volumes that are already there. Of 4 cpu each, a1 has 1 free and b1 has 2.
---
{apiVersion: v1, kind: Node, metadata: {name: a1, labels: {kubernetes.io/hostname: a1, topology.kubernetes.io/zone: a, disk: ssd, generation: "3"}},
 status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
---
{apiVersion: v1, kind: Node, metadata: {name: a2, labels: {kubernetes.io/hostname: a2, topology.kubernetes.io/zone: a, generation: "4"}},
 status: {allocatable: {cpu: 4, memory: 4Gi, pods: 10}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b1, labels: {kubernetes.io/hostname: b1, topology.kubernetes.io/zone: b, disk: ssd, generation: "5"}},
 status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
---
{apiVersion: v1, kind: Node, metadata: {name: b2-full, labels: {kubernetes.io/hostname: b2-full, topology.kubernetes.io/zone: b}},
 status: {allocatable: {cpu: 4, memory: 8Gi, pods: 1}}}
---
{apiVersion: v1, kind: Node, metadata: {name: c1-gpu, labels: {kubernetes.io/hostname: c1-gpu, topology.kubernetes.io/zone: c}},
 spec: {taints: [{key: gpu, value: a100, effect: NoSchedule}]},
 status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10, nvidia.com/gpu: 2}}}
---
{apiVersion: v1, kind: Node, metadata: {name: c2-cordoned, labels: {kubernetes.io/hostname: c2-cordoned, topology.kubernetes.io/zone: c, disk: ssd}},
 spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]},
 status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
---
{apiVersion: v1, kind: Node, metadata: {name: c3-draining, labels: {kubernetes.io/hostname: c3-draining, topology.kubernetes.io/zone: c}},
 spec: {taints: [{key: draining, effect: NoExecute}]},
 status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
---
{apiVersion: v1, kind: Node, metadata: {name: zoneless, labels: {kubernetes.io/hostname: zoneless}},
 spec: {taints: [{key: old, effect: PreferNoSchedule}]},
 status: {allocatable: {cpu: 4, memory: 8Gi, pods: 10}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-1, namespace: shop, labels: {app: web}}, status: {phase: Running},
 spec: {nodeName: a1, containers: [{name: c, image: i, ports: [{containerPort: 80, hostPort: 80}], resources: {requests: {cpu: 3}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web-2, namespace: shop, labels: {app: web}}, status: {phase: Running},
 spec: {nodeName: b1, containers: [{name: c, image: i, ports: [{containerPort: 80, hostPort: 80}], resources: {requests: {cpu: 2}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: finished, namespace: shop}, status: {phase: Succeeded},
 spec: {nodeName: a2, containers: [{name: c, image: i, resources: {requests: {cpu: 4}}}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: db, namespace: shop, labels: {app: db}}, status: {phase: Running},
 spec: {nodeName: b2-full, containers: [{name: c, image: i}],
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: noisy}}}]}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: on-gpu-node}, status: {phase: Bound},
 spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], local: {path: /data}, claimRef: {namespace: shop, name: pinned},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [c1-gpu]}]}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: pinned, namespace: shop, annotations: {pv.kubernetes.io/bind-completed: "yes"}}, status: {phase: Bound},
 spec: {volumeName: on-gpu-node, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: in-zone-c, labels: {topology.kubernetes.io/zone: c}}, status: {phase: Bound},
 spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /data}, claimRef: {namespace: shop, name: zonal}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: zonal, namespace: shop, annotations: {pv.kubernetes.io/bind-completed: "yes"}}, status: {phase: Bound},
 spec: {volumeName: in-zone-c, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: unmatched, namespace: shop},
 spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
