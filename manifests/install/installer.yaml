# Generated from charts/trainyard by `make generate`. Don't edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: installer
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-installer
rules:
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  resourceNames:
  - trainjobs.trainer.kubeflow.org
  - trainingruntimes.trainer.kubeflow.org
  - clustertrainingruntimes.trainer.kubeflow.org
  - trainjobevidences.trainyard.io
  - trainjobhistories.trainyard.io
  verbs:
  - get
  - create
  - patch
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - clustertrainingruntimes
  verbs:
  - get
  - create
  - update
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: installer
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-installer
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trainyard-installer
subjects:
- kind: ServiceAccount
  name: trainyard-installer
  namespace: kubeflow-system
---
apiVersion: batch/v1
kind: Job
metadata:
  labels:
    app.kubernetes.io/component: installer
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-installer
  namespace: kubeflow-system
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 1800
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels:
        app.kubernetes.io/component: installer
        app.kubernetes.io/instance: trainyard
        app.kubernetes.io/name: trainyard-installer
        app.kubernetes.io/version: 0.2.0
        sidecar.istio.io/inject: 'false'
    spec:
      serviceAccountName: trainyard-installer
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: installer
        image: trainyard-controller:0.2.0
        imagePullPolicy: IfNotPresent
        args:
        - install
        - --runtimes=/etc/trainyard/runtimes
        resources:
          requests:
            cpu: 50m
            memory: 64Mi
          limits:
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: runtimes
          mountPath: /etc/trainyard/runtimes
          readOnly: true
      volumes:
      - name: runtimes
        configMap:
          name: trainyard-installer
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/component: installer
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-installer
  namespace: kubeflow-system
