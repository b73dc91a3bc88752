{{- if eq .Values.certificates.source "cert-manager" }}
{{- $labels := include "trainyard.labels" (list . "certificates") }}
{{- $namespace := .Release.Namespace }}
{{- if not .Values.certificates.issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: trainyard-self-signed
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  selfSigned: {}
---
# The CA must outlive jobs, because the transformers client reads it once.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: trainyard-ca
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  isCA: true
  commonName: trainyard-ca
  secretName: trainyard-ca
  duration: 87600h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: trainyard-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: trainyard-ca
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  ca: {secretName: trainyard-ca}
{{- end }}
{{- range $name, $secret := dict "controller" .Values.webhook.secretName "gateway" "trainyard-gateway-cert" }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: trainyard-{{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- $labels | nindent 4 }}
spec:
  secretName: {{ quote $secret }}
  duration: {{ $.Values.certificates.lifetime }}
  commonName: trainyard-{{ $name }}
  dnsNames:
    - trainyard-{{ $name }}
    - trainyard-{{ $name }}.{{ $namespace }}.svc
    - {{ $.Values.webhook.serviceName }}.{{ $namespace }}.svc
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, encoding: PKCS8, rotationPolicy: Always}
  issuerRef: {{- $.Values.certificates.issuerRef | default (dict "kind" "Issuer" "name" "trainyard-ca") | toYaml | nindent 4 }}
{{- end }}
{{- end }}
