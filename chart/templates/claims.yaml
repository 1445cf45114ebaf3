{{- range $name, $volume := include "haft.claims" . | fromJson }}
{{- if not $volume.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $.Release.Name }}-{{ $name }}
  annotations:
    # Uninstalling must not delete anyone's files.
    helm.sh/resource-policy: keep
spec:
  accessModes: [{{ ternary "ReadWriteOnce" "ReadWriteMany" (empty $.Values.store.existingSecret) }}]
  {{- with $volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ quote $volume.size }} }
{{- end }}
{{- end }}
