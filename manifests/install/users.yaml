# Generated from charts/trainyard by `make generate`. Don't edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: users
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-cache-initializer
rules:
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  verbs:
  - get
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs/finalizers
  verbs:
  - update
- apiGroups:
  - ''
  resources:
  - serviceaccounts
  - services
  verbs:
  - create
- apiGroups:
  - leaderworkerset.x-k8s.io
  resources:
  - leaderworkersets
  verbs:
  - create
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainyard-edit
  labels:
    app.kubernetes.io/component: users
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
rules:
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  - trainjobs/status
  - trainingruntimes
  - clustertrainingruntimes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - trainyard.io
  resources:
  - trainjobhistories
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - pods
  - pods/log
  - events
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - trainyard.io
  resources:
  - trainjobevidences
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  - trainingruntimes
  verbs:
  - create
  - update
  - patch
  - delete
  - deletecollection
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: users
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-runtime-reader
rules:
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - clustertrainingruntimes
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: trainyard-view
  labels:
    app.kubernetes.io/component: users
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
rules:
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  - trainjobs/status
  - trainingruntimes
  - clustertrainingruntimes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - trainyard.io
  resources:
  - trainjobhistories
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - pods
  - pods/log
  - events
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - trainyard.io
  resources:
  - trainjobevidences
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: users
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-runtime-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trainyard-runtime-reader
subjects:
- kind: Group
  name: system:authenticated
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubeflow-trainer-public
  namespace: kubeflow-system
  labels:
    app.kubernetes.io/component: users
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
data:
  kubeflow_trainer_version: v2.3.0
  trainyard_version: 0.2.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: users
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-public
  namespace: kubeflow-system
rules:
- apiGroups:
  - ''
  resources:
  - configmaps
  resourceNames:
  - kubeflow-trainer-public
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: users
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-public
  namespace: kubeflow-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: trainyard-public
subjects:
- kind: Group
  name: system:authenticated
