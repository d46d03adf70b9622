{{/* The settings of the head or a worker group (.own), laid over those of all pods. */}}
{{- define "palladio.podSettings" -}}
{{- $all := .root.Values.pod }}
{{- $settings := mergeOverwrite (deepCopy $all) (deepCopy .own) }}
{{- range list "envFrom" "tolerations" "volumes" "volumeMounts" }}
{{- $_ := set $settings . (concat (get $all . | default list) (get $.own . | default list)) }}
{{- end }}
{{- toJson $settings }}
{{- end }}

{{/*
Ends the submitter, and so the attempt, in two cases that the operator gets wrong. When the head is silent for
300 s, as on a lost node, it fails the RayJob with no retry. And it starts activeDeadlineSeconds again at each
retry. Only an install has a time of its own: what `helm template` prints may be applied at any time.
*/}}
{{- define "palladio.submitterProbe" -}}
exec:
  command:
    - python
    - -Sc
    - |
      import os, sys, time, urllib.request
      {{- if lookup "ray.io/v1" "RayJob" .Release.Namespace "" }}
      if time.time() > {{ add (now | unixEpoch) .Values.job.activeDeadlineSeconds }}:
          sys.exit("job.activeDeadlineSeconds has passed")
      {{- end }}
      direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
      direct.open(f"http://{os.environ['RAY_DASHBOARD_ADDRESS']}/api/gcs_healthz", timeout=10)
periodSeconds: 15
timeoutSeconds: 15
failureThreshold: 6
terminationGracePeriodSeconds: 1
{{- end }}

{{/* The pod template of a .role: head, worker or submitter. The submitter gets no access to the store. */}}
{{- define "palladio.pod" -}}
{{- $values := .root.Values }}
{{- $pod := include "palladio.podSettings" . | fromJson }}
{{- $node := ne .role "submitter" }}
{{- $job := and $node (eq $values.mode "job") -}}
metadata:
  labels: {{ merge (include "palladio.selector" .root | fromYaml) ($pod.labels | default dict) | toJson }}
  {{- with $pod.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  restartPolicy: Never
  enableServiceLinks: false
  {{- if $node }}
  serviceAccountName: {{ include "palladio.serviceAccount" .root | quote }}
  {{- end }}
  {{- /* Only the autoscaler, beside the head, calls the Kubernetes API. Cloud identities bring their own token. */}}
  automountServiceAccountToken: {{ eq .role "head" }}
  {{- range $key := list "securityContext" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- with get $pod $key }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- with $values.imagePullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  containers:
    - name: ray-{{ .role }}
      image: {{ quote $values.image }}
      imagePullPolicy: {{ $values.imagePullPolicy }}
      securityContext: {{ toJson $pod.containerSecurityContext }}
      resources: {{ include "palladio.resources" $pod }}
      {{- if eq .role "head" }}
      ports:
        - {name: gcs-server, containerPort: 6379}
        - {name: dashboard, containerPort: 8265}
      {{- end }}
      {{- if $node }}
      {{- /* Before 1.6 the operator's own probes need wget. A busy node gets 10 minutes, as with those. */}}
      {{- range $probe, $failures := dict "readinessProbe" 10 "livenessProbe" 120 }}
      {{ $probe }}:
        httpGet: {path: /api/healthz, port: {{ dig "rayStartParams" "dashboard-agent-listen-port" 52365 $pod | int }}}
        periodSeconds: 5
        timeoutSeconds: 5
        failureThreshold: {{ $failures }}
      {{- end }}
      {{- else }}
      livenessProbe: {{- include "palladio.submitterProbe" .root | nindent 8 }}
      {{- end }}
      env:
        {{- include "palladio.tokenVariables" .root | nindent 8 }}
      {{- if $node }}
      {{- $store := dict "AWS_ENDPOINT_URL" $values.store.endpoint "AWS_DEFAULT_REGION" $values.store.region }}
      {{- $env := deepCopy ($pod.env | default dict) }}
      {{- range $name, $value := $store }}{{ if $value }}{{ $_ := set $env $name $value }}{{ end }}{{ end }}
        {{- range $name, $value := $env }}
        - {name: {{ quote $name }}, value: {{ replace "$" "$$" $value | toJson }}}
        {{- end }}
      {{- $sources := $pod.envFrom | default list }}
      {{- with $values.store.existingSecret }}
      {{- $sources = append $sources (dict "secretRef" (dict "name" .)) }}
      {{- end }}
      {{- with $sources }}
      envFrom: {{ toJson . }}
      {{- end }}
      {{- end }}
      volumeMounts:
        - {name: ray-tmp, mountPath: /tmp}
        {{- if $node }}
        - {name: ray-shm, mountPath: /dev/shm}
        {{- range $pod.volumeMounts }}
        - {{ toJson . }}
        {{- end }}
        {{- end }}
        {{- if $job }}
        - {name: ray-job, mountPath: {{ include "palladio.jobFolder" . }}, readOnly: true}
        {{- end }}
  volumes:
    - {name: ray-tmp, emptyDir: {}}
    {{- if $node }}
    - {name: ray-shm, emptyDir: {medium: Memory, sizeLimit: {{ include "palladio.sharedMemory" $pod | quote }}}}
    {{- range $pod.volumes }}
    - {{ toJson . }}
    {{- end }}
    {{- end }}
    {{- if $job }}
    - {name: ray-job, configMap: {name: {{ quote .root.Release.Name }}}}
    {{- end }}
{{- end }}
