{{/*
Left alone, Ray takes an object store larger than /dev/shm and moves it to disk, and the operator offers
tasks the memory that the object store uses.
*/}}
{{- define "palladio.rayStartParams" -}}
{{- $shared := include "palladio.sharedMemory" . }}
{{- $sizes := dict
  "object-store-memory" (div (mul $shared 9) 10 | toString)
  "memory" (sub (include "palladio.bytes" .memory) $shared | toString) }}
{{- mergeOverwrite $sizes (.rayStartParams | default dict) | toJson }}
{{- end }}

{{/* A RayCluster's spec. .live has the worker groups as they now stand, whose size an upgrade must keep. */}}
{{- define "palladio.clusterSpec" -}}
{{- $values := .root.Values }}
{{- $head := dict "root" .root "role" "head" "own" $values.head -}}
rayVersion: {{ quote $values.rayVersion }}
authOptions:
  mode: token
  secretName: {{ include "palladio.tokenSecret" .root | quote }}
enableInTreeAutoscaling: true
autoscalerOptions:
  version: v2
  upscalingMode: {{ $values.autoscaler.upscalingMode }}
  idleTimeoutSeconds: {{ int $values.autoscaler.idleTimeoutSeconds }}
  imagePullPolicy: {{ $values.imagePullPolicy }}
  securityContext: {{ (include "palladio.podSettings" $head | fromJson).containerSecurityContext | toJson }}
  resources: {{ include "palladio.resources" $values.autoscaler }}
  volumeMounts:
    - {name: ray-tmp, mountPath: /tmp}
headGroupSpec:
  serviceType: ClusterIP
  rayStartParams: {{ set (include "palladio.rayStartParams" $values.head | fromJson) "num-cpus" "0" | toJson }}
  template: {{- include "palladio.pod" $head | nindent 4 }}
workerGroupSpecs:
  {{- range $name, $group := $values.workers }}
  {{- $live := dict }}
  {{- range $.live }}{{ if eq .groupName $name }}{{ $live = . }}{{ end }}{{ end }}
  - groupName: {{ quote $name }}
    replicas: {{ max $live.replicas $group.minReplicas | min $group.maxReplicas }}
    minReplicas: {{ int $group.minReplicas }}
    {{- range $key, $number := pick $group "maxReplicas" "idleTimeoutSeconds" "priority" }}
    {{ $key }}: {{ int $number }}
    {{- end }}
    scaleStrategy: {{ $live.scaleStrategy | default dict | toJson }}
    rayStartParams: {{ include "palladio.rayStartParams" $group }}
    template: {{- include "palladio.pod" (dict "root" $.root "role" "worker" "own" $group) | nindent 6 }}
  {{- end }}
{{- end }}
