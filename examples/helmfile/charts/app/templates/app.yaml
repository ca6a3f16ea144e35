apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
        - name: main
          image: {{ .Values.image }}
{{- if .Values.settings }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  home: {{ .Release.Namespace }}
{{- end }}
{{- if .Values.priceBook }}
---
apiVersion: shop.example/v1
kind: PriceBook
metadata:
  name: winter
spec:
  currency: NOK
{{- end }}
