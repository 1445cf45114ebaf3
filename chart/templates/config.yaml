apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
data:
  haft.json: {{ include "haft.config" . | quote }}
