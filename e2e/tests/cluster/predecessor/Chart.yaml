apiVersion: v2
name: predecessor
description: >-
  For the migration test: a release with the object names and the ownership of Kubeflow Trainer v2.3's chart, and no
  working controller. The test adds the CRDs to templates/.
version: 0.0.0
