# Generated from charts/trainyard by `make generate`. Don't edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-gateway
rules:
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs/status
  verbs:
  - patch
- apiGroups:
  - trainyard.io
  resources:
  - trainjobhistories
  verbs:
  - get
  - create
  - update
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- nonResourceURLs:
  - /.well-known/openid-configuration
  - /openid/v1/jwks
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-gateway
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: trainyard-gateway
subjects:
- kind: ServiceAccount
  name: trainyard-gateway
  namespace: kubeflow-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: trainyard-gateway
  namespace: kubeflow-system
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
data:
  config.yaml: |
    apiVersion: config.trainer.kubeflow.org/v1alpha1
    health:
      healthProbeBindAddress: :8081
    kind: Configuration
    metrics:
      auth: false
      bindAddress: :8443
      secureServing: true
    statusServer:
      burst: 40
      port: 10443
      qps: 20
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainyard-gateway
  namespace: kubeflow-system
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
spec:
  replicas: 2
  minReadySeconds: 3
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: trainyard
      app.kubernetes.io/component: gateway
  template:
    metadata:
      labels:
        app.kubernetes.io/component: gateway
        app.kubernetes.io/instance: trainyard
        app.kubernetes.io/name: trainyard
        app.kubernetes.io/version: 0.2.0
        sidecar.istio.io/inject: 'false'
      annotations:
        checksum/config: 2a3e76c1dab1b8eabd1067cd50ef3077e701313dbc0dd136391f850172ced868
    spec:
      serviceAccountName: trainyard-gateway
      terminationGracePeriodSeconds: 30
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: trainyard
            app.kubernetes.io/component: gateway
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: trainyard
            app.kubernetes.io/component: gateway
      containers:
      - name: gateway
        image: trainyard-gateway:0.2.0
        imagePullPolicy: IfNotPresent
        args:
        - --config=/etc/trainyard/config/config.yaml
        - --zap-log-level=info
        - --cert-dir=/etc/trainyard/tls
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        ports:
        - name: status
          containerPort: 10443
        - name: metrics
          containerPort: 8443
        - name: health
          containerPort: 8081
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
          failureThreshold: 3
          periodSeconds: 20
          timeoutSeconds: 5
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
          failureThreshold: 2
          periodSeconds: 2
          timeoutSeconds: 3
        startupProbe:
          httpGet:
            path: /healthz
            port: health
          failureThreshold: 90
          periodSeconds: 2
          timeoutSeconds: 3
        resources:
          limits:
            memory: 1Gi
          requests:
            cpu: 100m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - name: config
          mountPath: /etc/trainyard/config
          readOnly: true
        - name: tls
          mountPath: /etc/trainyard/tls
          readOnly: true
      volumes:
      - name: config
        configMap:
          name: trainyard-gateway
      - name: tls
        secret:
          secretName: trainyard-gateway-cert
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trainyard-gateway
  namespace: kubeflow-system
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: trainyard
      app.kubernetes.io/component: gateway
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-gateway
  namespace: kubeflow-system
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
  name: trainyard-gateway
  namespace: kubeflow-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: trainyard-gateway
subjects:
- kind: ServiceAccount
  name: trainyard-gateway
  namespace: kubeflow-system
---
apiVersion: v1
kind: Service
metadata:
  name: trainyard-gateway
  namespace: kubeflow-system
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/component: gateway
  ports:
  - name: https-status
    port: 10443
    targetPort: status
  - name: metrics
    port: 8443
    targetPort: metrics
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: trainyard-gateway
  namespace: kubeflow-system
  labels:
    app.kubernetes.io/component: gateway
    app.kubernetes.io/instance: trainyard
    app.kubernetes.io/name: trainyard
    app.kubernetes.io/version: 0.2.0
