{{- with .Values.password }}
apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  password: {{ quote . }}
{{- end }}
