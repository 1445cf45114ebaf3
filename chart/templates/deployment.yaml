{{- if not (or .Values.existingSecret .Values.config.jwksUri) }}
{{- fail "Haft needs authentication: set existingSecret to a Secret with FS_API_KEY, or config.jwksUri" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name | quote }}
spec:
  # The state cannot be shared between machines.
  replicas: 1
  strategy: { type: Recreate }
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
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      containers:
        - name: haft
          image: "{{ required "set image.repository to where you pushed the image" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          args: [/work, --config, /etc/haft/haft.json, --port, "8080", --http-host, 0.0.0.0]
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
        {{- range $name, $volume := pick .Values "work" "state" }}
        - name: {{ $name }}
          persistentVolumeClaim:
            claimName: {{ $volume.existingClaim | default (printf "%s-%s" $.Release.Name $name) | quote }}
        {{- end }}
        - { name: config, configMap: { name: {{ .Release.Name | quote }} } }
        - { name: tmp, emptyDir: {} }
