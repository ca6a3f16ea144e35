apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-first-login
  annotations:
    helm.sh/hook: pre-install
stringData:
  password: {{ .Values.password | default "change-me" | quote }}
