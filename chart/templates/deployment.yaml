{{- if not (or .Values.existingSecret .Values.config.jwksUri) }}
{{- fail "Haft needs authentication: set existingSecret to a Secret with FS_API_KEY, or config.jwksUri" }}
{{- end }}
{{- $store := .Values.store.existingSecret }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
spec:
  {{- if $store }}
  replicas: {{ .Values.store.replicas }}
  {{- else }}
  # SQLite cannot be shared between machines.
  replicas: 1
  strategy: { type: Recreate }
  {{- end }}
  selector:
    matchLabels: {{- include "haft.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "haft.selector" . | nindent 8 }}
      annotations:
        checksum/config: {{ include "haft.config" . | sha256sum | quote }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pod's first process then reaps what commands leave behind.
      shareProcessNamespace: true
      # Haft gives running changes a minute.
      terminationGracePeriodSeconds: 75
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "haft.selector" . | nindent 14 }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      containers:
        - name: haft
          image: "{{ required "set image.repository to where you pushed the image" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args: [/work, --config, /etc/haft/haft.json, --port, "8080", --http-host, 0.0.0.0{{ if $store }}, --stateless{{ end }}]
          {{- with $store }}
          env:
            - { name: HAFT_STORE, valueFrom: { secretKeyRef: { name: {{ quote . }}, key: url } } }
          {{- end }}
          {{- with .Values.existingSecret }}
          envFrom:
            - secretRef: { name: {{ quote . }} }
          {{- end }}
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /healthz, port: http }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: work, mountPath: /work }
            - { name: state, mountPath: /state }
            - { name: config, mountPath: /etc/haft, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        {{- range $name, $volume := include "haft.claims" . | fromJson }}
        - name: {{ $name }}
          persistentVolumeClaim:
            claimName: {{ $volume.existingClaim | default (printf "%s-%s" $.Release.Name $name) | quote }}
        {{- end }}
        {{- if $store }}
        # Only indexes, which can be rebuilt.
        - { name: state, emptyDir: {} }
        {{- end }}
        - { name: config, configMap: { name: {{ .Release.Name | quote }} } }
        - { name: tmp, emptyDir: {} }
