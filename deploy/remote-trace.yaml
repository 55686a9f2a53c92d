# Only for a trace that is served beyond loopback. The scheduler may then ask
# the API server who a token belongs to, and whether they may read.
#
#   kubectl create clusterrolebinding vcdebug-remote-readers --clusterrole=vcdebug-remote-reader --group=GROUP
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: vcdebug-remote-reader
rules:
  - nonResourceURLs: [/vcdebug/trace]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: vcdebug-token-reviews
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:auth-delegator"}
subjects:
  - {kind: ServiceAccount, name: volcano-scheduler, namespace: volcano-system}
  - {kind: ServiceAccount, name: vcdebug-scheduler, namespace: volcano-system}
  - {kind: ServiceAccount, name: vcdebug-shadow, namespace: volcano-system}
