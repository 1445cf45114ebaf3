{{- define "haft.selector" -}}
app.kubernetes.io/name: haft
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "haft.config" -}}
{{- $service := printf "%s.%s" .Release.Name .Release.Namespace }}
{{- $names := list .Release.Name $service (printf "%s.svc" $service) (printf "%s.svc.cluster.local" $service) "localhost" "127.0.0.1" }}
{{- $config := deepCopy .Values.config }}
{{- set $config "allowedHosts" (concat $names (default list $config.allowedHosts)) | toPrettyJson }}
{{- end }}

{{- define "haft.claims" -}}
{{- ternary (pick .Values "work" "state") (pick .Values "work") (empty .Values.store.existingSecret) | toJson }}
{{- end }}
