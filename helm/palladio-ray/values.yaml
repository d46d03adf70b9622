# cluster: a standing RayCluster that takes `palladio-ray submit`.
# job: a RayJob for the one session under `job`. Its cluster exists only for the run. Needs KubeRay 1.6.
mode: cluster

# Required. Built from deploy/Dockerfile, as in REGISTRY/palladio-ray:0.1.0.
image: ""
imagePullPolicy: IfNotPresent
# Names of Secrets.
imagePullSecrets: []
# The Ray inside the image.
rayVersion: "2.61.0"
# The operator's version, as in 1.6.0. If empty, the chart asks the cluster. Set it under `helm template` for
# an operator before 1.6, or if Helm says that you may not read customresourcedefinitions.
kuberayVersion: ""

# How the pods reach the store of sessions and data.
store:
  # For an S3 server other than Amazon's.
  endpoint: ""
  region: ""
  # A Secret whose keys become variables: AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY for S3.
  # Leave it empty where the service account has a cloud identity.
  existingSecret: ""

serviceAccount:
  create: true
  # The release's name if empty.
  name: ""
  annotations: {}

auth:
  # A Secret that has Ray's token under `auth_token`. If empty, the chart makes one and keeps it on upgrades.
  # Set it under Argo CD or `helm template`, which cannot see the earlier token.
  existingSecret: ""

# For the head and all workers. `head` and each worker group take these keys too: there, a map's entries
# win over these, and a list's are added. All but `env` go to Kubernetes unchanged.
pod:
  # NAME: "text"
  env:
    RAY_USAGE_STATS_ENABLED: "0"
  envFrom: []
  labels: {}
  annotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  volumes: []
  volumeMounts: []
  securityContext:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
    seccompProfile:
      type: RuntimeDefault
  containerSecurityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities:
      drop: [ALL]

# The head runs each session's driver, and no experiments.
# Here and in a worker group, `cpu` and `memory` are both the request and the limit. Optional:
#   sharedMemory: the part of `memory` that is /dev/shm and holds Ray's object store; a quarter if unset
#   extraResources: further limits, such as ephemeral-storage
#   rayStartParams: further options of `ray start`
head:
  cpu: 2
  memory: 4Gi
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    karpenter.sh/do-not-disrupt: "true"

# Worker groups, by name. `default: null` removes this one. Optional, besides the head's keys:
#   minReplicas: 0 if unset
#   idleTimeoutSeconds: the autoscaler's if unset
#   priority: among groups that fit equally well, the highest grows first. Needs KubeRay 1.7 and Ray 2.56
workers:
  default:
    cpu: 4
    memory: 8Gi
    maxReplicas: 10

autoscaler:
  idleTimeoutSeconds: 60
  # Conservative adds no more workers at once than are running.
  upscalingMode: Default
  cpu: 500m
  memory: 512Mi

# Whether an upgrade that changes the pods replaces them (Recreate) or leaves the old ones running (None).
# KubeRay 1.5 cannot replace them, so there such an upgrade asks for None.
upgradeStrategy: Recreate

networkPolicy:
  enabled: true
  # Who may reach the Jobs API, besides the release's own pods and `kubectl port-forward`.
  # The KubeRay operator must: it follows a RayJob there.
  jobsApiFrom:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          app.kubernetes.io/component: kuberay-operator
  # If not empty, the pods can reach only each other and these. List DNS, the API server, the store, and
  # for a cloud identity the service that gives it credentials: docs/kubernetes.md has them.
  egress: []

# With `mode: job`: the arguments of `palladio-ray run`.
job:
  # Required: the session's URL.
  out: ""
  # The config file's text: --set-file job.config=palladio.toml. It is not a map, because Helm
  # does not keep 1 and 1.0 apart, and to scikit-learn they mean different things.
  config: ""
  data: ""
  labels: ""
  # As in experiments.regular=1000.
  set: []
  # Text files to put beside the config, by name, such as a model's Python file. At most 1 MB in all.
  files: {}
  # Continue a session that an image with other model code began.
  mixCode: false
  # Each retry has a new cluster, and resumes from the store.
  backoffLimit: 2
  preRunningDeadlineSeconds: 900
  # For all attempts together, from the install or upgrade.
  activeDeadlineSeconds: 86400
  # How long the cluster outlives the run.
  ttlSecondsAfterFinished: 0
