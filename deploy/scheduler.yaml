# The least that vcdebug-scheduler needs. The Helm chart's role grants all of it
# and more, so this file is only for those who want less:
#
#   kubectl apply -f deploy/scheduler.yaml
#   kubectl -n volcano-system set serviceaccount deployment/volcano-scheduler vcdebug-scheduler
apiVersion: v1
kind: ServiceAccount
metadata:
  name: vcdebug-scheduler
  namespace: volcano-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vcdebug-scheduler
rules:
  - apiGroups: [""]
    resources:
      - events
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
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csinodes, storageclasses, volumeattachments]
    verbs: [list, watch]
  # Binding and evicting.
  - apiGroups: [""]
    resources: [pods/binding]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes]
    verbs: [update]
  # Statuses and events.
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [scheduling.volcano.sh]
    resources: [podgroups, queues/status]
    verbs: [update]
  # It creates the queues root and default.
  - apiGroups: [scheduling.volcano.sh]
    resources: [queues]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vcdebug-scheduler
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: vcdebug-scheduler}
subjects:
  - {kind: ServiceAccount, name: vcdebug-scheduler, namespace: volcano-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: vcdebug-scheduler
  namespace: volcano-system
rules:
  # For fixes that change the configuration.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch]
  # RBAC cannot limit create to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [volcano]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: vcdebug-scheduler
  namespace: volcano-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: vcdebug-scheduler}
subjects:
  - {kind: ServiceAccount, name: vcdebug-scheduler, namespace: volcano-system}
