{{- if eq .Values.mode "job" }}
{{- include "palladio.check" . }}
{{- $job := .Values.job }}
{{- $folder := include "palladio.jobFolder" . }}
{{- $arguments := list (print $folder "/config.toml") "--ray" "auto" "--out" $job.out }}
{{- range $flag, $path := pick $job "data" "labels" }}
{{- if $path }}
{{- $arguments = concat $arguments (list (print "--" $flag) (hasKey $job.files $path | ternary (print $folder "/" $path) $path)) }}
{{- end }}
{{- end }}
{{- range $job.set }}{{ $arguments = concat $arguments (list "--set" .) }}{{ end }}
{{- if $job.mixCode }}{{ $arguments = append $arguments "--mix-code" }}{{ end }}
{{- $entrypoint := "palladio-ray run" }}
{{- range $arguments }}{{ $entrypoint = print $entrypoint " " (include "palladio.word" .) }}{{ end }}
{{- $submitter := merge (dict "cpu" "500m" "memory" "512Mi") (omit .Values.head "extraResources" | deepCopy) }}
{{- /* The submitter reports the loss of the head's node, and so is best on another. */}}
{{- $heads := dict "matchLabels" (set (include "palladio.selector" . | fromYaml) "ray.io/node-type" "head") }}
{{- $apart := dict "weight" 100 "podAffinityTerm" (dict "labelSelector" $heads "topologyKey" "kubernetes.io/hostname") }}
{{- $preferred := "preferredDuringSchedulingIgnoredDuringExecution" }}
{{- $terms := include "palladio.podSettings" (dict "root" . "own" $submitter) | fromJson | dig "affinity" "podAntiAffinity" $preferred list }}
{{- $_ := mergeOverwrite $submitter (dict "affinity" (dict "podAntiAffinity" (dict $preferred (append $terms $apart)))) }}
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: {{ include "palladio.jobName" . }}
  labels: {{- include "palladio.labels" . | nindent 4 }}
spec:
  entrypoint: {{ toJson $entrypoint }}
  submissionMode: K8sJobMode
  shutdownAfterJobFinishes: true
  {{- range list "backoffLimit" "preRunningDeadlineSeconds" "activeDeadlineSeconds" "ttlSecondsAfterFinished" }}
  {{ . }}: {{ get $job . | int }}
  {{- end }}
  {{- /* A second submitter would wait for the lost head, while the operator's 300 s run out. */}}
  submitterConfig: {backoffLimit: 0}
  submitterPodTemplate: {{- include "palladio.pod" (dict "root" . "role" "submitter" "own" $submitter) | nindent 4 }}
  rayClusterSpec:
    {{- /* The operator needs the token too, to follow the job. */}}
    authOptions: {mode: token, secretName: {{ include "palladio.tokenSecret" . | quote }}}
    {{- include "palladio.clusterSpec" (dict "root" . "live" list) | nindent 4 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ quote .Release.Name }}
  labels: {{- include "palladio.labels" . | nindent 4 }}
data: {{ merge (dict "config.toml" $job.config) $job.files | toJson }}
{{- end }}
