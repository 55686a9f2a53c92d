# What arrives while the tracer is attached. Each PodGroup follows its pods, so
# that no session sees half a job.
---
apiVersion: v1
kind: Pod
metadata: {name: train-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: train}}
spec: {schedulerName: volcano, nodeSelector: {pool: general}, containers: [{name: main, image: work, resources: {requests: {cpu: "1"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: train-1, namespace: lab, annotations: {scheduling.k8s.io/group-name: train}}
spec: {schedulerName: volcano, nodeSelector: {pool: general}, containers: [{name: main, image: work, resources: {requests: {cpu: "1"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: train-2, namespace: lab, annotations: {scheduling.k8s.io/group-name: train}}
spec: {schedulerName: volcano, nodeSelector: {pool: general}, containers: [{name: main, image: work, resources: {requests: {cpu: "1"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: train-3, namespace: lab, annotations: {scheduling.k8s.io/group-name: train}}
spec: {schedulerName: volcano, nodeSelector: {pool: general}, containers: [{name: main, image: work, resources: {requests: {cpu: "1"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: train-4, namespace: lab, annotations: {scheduling.k8s.io/group-name: train}}
spec: {schedulerName: volcano, nodeSelector: {pool: general}, containers: [{name: main, image: work, resources: {requests: {cpu: "1"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: train-5, namespace: lab, annotations: {scheduling.k8s.io/group-name: train}}
spec: {schedulerName: volcano, nodeSelector: {pool: general}, containers: [{name: main, image: work, resources: {requests: {cpu: "1"}}}]}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: train, namespace: lab}
spec: {minMember: 3, queue: default, minResources: {cpu: "3"}}
---
apiVersion: v1
kind: Pod
metadata: {name: idle-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: idle}}
spec: {schedulerName: volcano, containers: [{name: main, image: work}]}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: idle, namespace: lab}
spec: {minMember: 1, queue: default}
---
apiVersion: v1
kind: Pod
metadata: {name: quota-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: quota}}
spec: {schedulerName: volcano, nodeSelector: {pool: general}, containers: [{name: main, image: work, resources: {requests: {cpu: "2"}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: quota-1, namespace: lab, annotations: {scheduling.k8s.io/group-name: quota}}
spec: {schedulerName: volcano, nodeSelector: {pool: general}, containers: [{name: main, image: work, resources: {requests: {cpu: "2"}}}]}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: quota, namespace: lab}
spec: {minMember: 1, queue: capped}
---
apiVersion: v1
kind: Pod
metadata: {name: urgent-0, namespace: lab, annotations: {scheduling.k8s.io/group-name: urgent}}
spec: {schedulerName: volcano, priorityClassName: urgent, nodeSelector: {pool: small}, containers: [{name: main, image: work, resources: {requests: {cpu: "2"}}}]}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: urgent, namespace: lab}
spec: {minMember: 1, queue: default, priorityClassName: urgent}
