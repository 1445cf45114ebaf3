image:
  # Where you pushed the image. Required.
  repository: ""
  # The chart's appVersion by default.
  tag: ""
  pullSecrets: []

# A Secret whose keys become variables, such as FS_API_KEY or those that `config` names as ${NAME}.
# Required unless `config` has a jwksUri.
existingSecret: ""

# Haft's config file. The chart sets the port, the address, the state folder and the root /work.
config: {}

store:
  # A Secret whose key `url` is postgres://…. With it, replicas run on several nodes, and `work` must be ReadWriteMany.
  existingSecret: ""
  replicas: 3

# The files that agents work on.
work:
  existingClaim: ""
  size: 10Gi
  storageClass: ""
# The undo journal and indexes. They are SQLite, so this must not be a network file system. Unused with a store.
state:
  existingClaim: ""
  size: 5Gi
  storageClass: ""

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }

resources:
  requests: { cpu: 100m, memory: 256Mi }
