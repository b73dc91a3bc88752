# Generated from charts/trainyard by `make generate`. Don't edit.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- install/controller.yaml
- install/gateway.yaml
- install/installer.yaml
- install/users.yaml
- install/webhook.yaml
configMapGenerator:
- name: trainyard-installer
  namespace: kubeflow-system
  files:
  - runtimes/deepspeed-distributed.yaml
  - runtimes/flux-distributed.yaml
  - runtimes/jax-distributed.yaml
  - runtimes/mlx-distributed.yaml
  - runtimes/torch-distributed.yaml
  - runtimes/torchtune-llama3.2-1b.yaml
  - runtimes/torchtune-llama3.2-3b.yaml
  - runtimes/torchtune-qwen2.5-1.5b.yaml
  - runtimes/xgboost-distributed.yaml
  options:
    disableNameSuffixHash: true
