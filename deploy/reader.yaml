# Read-only rights for people who use `kubectl vcdebug`. Nothing is bound here:
#
#   kubectl apply -f deploy/reader.yaml
#   kubectl create clusterrolebinding vcdebug-readers --clusterrole=vcdebug-reader --group=GROUP
#
# Listing pods and workloads shows their whole specs, literal environment
# variables included. No Secret can be read, and no ConfigMap but the scheduler's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vcdebug-reader
rules:
  # Only `attach` watches.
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
  - apiGroups: [""]
    resources: [configmaps]
    # Helm names it RELEASE-scheduler-configmap.
    resourceNames: [volcano-scheduler-configmap]
    verbs: [get, list]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups, queues]
    verbs: [list, watch]
  - apiGroups: [batch, batch.volcano.sh]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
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
  # Read only if the usage or the arbiter plugin is configured.
  - apiGroups: [metrics.k8s.io]
    resources: [nodes]
    verbs: [list]
  - apiGroups: [arbiter.k8s.com.cn]
    resources: [observabilityindicants, scores]
    verbs: [list, watch]
  # Operators' workloads. Only the kinds that are served are read. Add those that
  # you describe with --kinds.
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
  # Owners of other kinds; only their metadata is asked for. Without them, an
  # answer names the nearest owner.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list]
  - apiGroups: [ray.io]
    resources: [rayservices]
    verbs: [get, list]
---
# Where vcdebug-scheduler or its shadow runs, this lets the plugin read its
# trace. It allows a port-forward to any pod of the namespace.
#
#   kubectl create rolebinding vcdebug-trace-readers -n volcano-system --role=vcdebug-trace-reader --group=GROUP
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vcdebug-trace-reader
  namespace: volcano-system
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
