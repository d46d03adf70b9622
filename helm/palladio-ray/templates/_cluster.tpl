{{/*
Left alone, Ray takes an object store larger than /dev/shm and moves it to disk, and the operator offers
tasks the memory that the object store uses. And a node whose agents choose their own ports crashes if they
take over 15 s to tell it, as on a busy machine.
*/}}
{{- define "palladio.rayStartParams" -}}
{{- $shared := include "palladio.sharedMemory" . }}
{{- $sizes := dict
  "object-store-memory" (div (mul $shared 9) 10 | toString)
  "memory" (sub (include "palladio.bytes" .memory) $shared | toString) }}
{{- $ports := dict "dashboard-agent-grpc-port" "8266" "runtime-env-agent-port" "8267" }}
{{- mergeOverwrite $sizes $ports (.rayStartParams | default dict) | toJson }}
{{- end }}

{{/* A RayCluster's spec. .live has the worker groups as they now stand, whose size an upgrade must keep. */}}
{{- define "palladio.clusterSpec" -}}
{{- $values := .root.Values }}
{{- $head := dict "root" .root "role" "head" "own" $values.head -}}
rayVersion: {{ quote $values.rayVersion }}
enableInTreeAutoscaling: true
autoscalerOptions:
  version: v2
  upscalingMode: {{ $values.autoscaler.upscalingMode }}
  idleTimeoutSeconds: {{ int $values.autoscaler.idleTimeoutSeconds }}
  imagePullPolicy: {{ $values.imagePullPolicy }}
  securityContext: {{ (include "palladio.podSettings" $head | fromJson).containerSecurityContext | toJson }}
  resources: {{ include "palladio.resources" $values.autoscaler }}
  env: {{- include "palladio.tokenVariables" .root | nindent 4 }}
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
    {{- range $key, $number := pick $group "maxReplicas" "idleTimeoutSeconds" }}
    {{ $key }}: {{ int $number }}
    {{- end }}
    {{- with $group.priority }}
    priority: {{ int . }}
    {{- end }}
    scaleStrategy: {{ $live.scaleStrategy | default dict | toJson }}
    rayStartParams: {{ include "palladio.rayStartParams" $group }}
    template: {{- include "palladio.pod" (dict "root" $.root "role" "worker" "own" $group) | nindent 6 }}
  {{- end }}
{{- end }}
