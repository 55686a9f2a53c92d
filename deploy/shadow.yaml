# A shadow of stock Volcano: it decides and records, and may write nothing.
# Set the image, and copy to args any of these that Volcano's scheduler has:
# --scheduler-name, --default-queue, --node-selector, --priority-class,
# --ignored-provisioners, --minimum-feasible-nodes, --percentage-nodes-to-find.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vcdebug-shadow
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vcdebug-shadow
rules:
  - apiGroups: [""]
    resources:
      - events
      - limitranges
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - replicationcontrollers
      - resourcequotas
      - services
    verbs: [list, watch]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups, queues]
    verbs: [list, watch]
  - apiGroups: [batch.volcano.sh]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes, storageclasses, volumeattachments]
    verbs: [list, watch]
  # For answers that name the Deployment or Job behind a pod.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  # For answers about operators' workloads. Only the kinds that are served are read.
  - apiGroups: [batch.volcano.sh]
    resources: [cronjobs]
    verbs: [list, watch]
  - apiGroups: [flow.volcano.sh]
    resources: [jobflows, jobtemplates]
    verbs: [list, watch]
  - apiGroups: [kubeflow.org]
    resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
    verbs: [list, watch]
  - apiGroups: [trainer.kubeflow.org]
    resources: [clustertrainingruntimes, trainingruntimes, trainjobs]
    verbs: [list, watch]
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs]
    verbs: [list, watch]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [list, watch]
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [list, watch]
  - apiGroups: [leaderworkerset.x-k8s.io]
    resources: [leaderworkersets]
    verbs: [list, watch]
  # For the usage plugin.
  - apiGroups: [metrics.k8s.io]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [custom.metrics.k8s.io]
    resources: ["*"]
    verbs: [get, list]
  # For the arbiter plugin.
  - apiGroups: [arbiter.k8s.com.cn]
    resources: [observabilityindicants, scores]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vcdebug-shadow
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vcdebug-shadow}
subjects:
  - {kind: ServiceAccount, name: vcdebug-shadow, namespace: volcano-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vcdebug-shadow
  namespace: volcano-system
rules:
  # For fixes that change the configuration.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vcdebug-shadow
  namespace: volcano-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: vcdebug-shadow}
subjects:
  - {kind: ServiceAccount, name: vcdebug-shadow, namespace: volcano-system}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vcdebug-shadow
  namespace: volcano-system
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: vcdebug-scheduler
      app.kubernetes.io/component: shadow
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: vcdebug-shadow
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: shadow
          image: registry.example.com/vcdebug-scheduler:VERSION
          args:
            - --shadow
            - --scheduler-conf=/volcano.scheduler/volcano-scheduler.conf
            - --trace-dir=/trace
            - --trace-retention=512Mi
            - --enable-healthz
            - --enable-metrics
          ports:
            - {name: metrics, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: 11251}
          readinessProbe:
            httpGet: {path: /readyz, port: 11251}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: configuration, mountPath: /volcano.scheduler, readOnly: true}
            - {name: trace, mountPath: /trace}
      volumes:
        - name: configuration
          configMap: {name: volcano-scheduler-configmap}
        - name: trace
          emptyDir: {}
