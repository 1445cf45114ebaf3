apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name | quote }}
spec:
  selector: {{- include "haft.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8080, targetPort: http }
