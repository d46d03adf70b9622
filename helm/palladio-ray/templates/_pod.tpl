{{/* The settings of the head or a worker group (.own), laid over those of all pods. */}}
{{- define "palladio.podSettings" -}}
{{- $all := .root.Values.pod }}
{{- $settings := mergeOverwrite (deepCopy $all) (deepCopy .own) }}
{{- range list "envFrom" "tolerations" "volumes" "volumeMounts" }}
{{- $_ := set $settings . (concat (get $all . | default list) (get $.own . | default list)) }}
{{- end }}
{{- toJson $settings }}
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
      {{- $store := dict "AWS_ENDPOINT_URL" $values.store.endpoint "AWS_DEFAULT_REGION" $values.store.region }}
      {{- $env := deepCopy ($pod.env | default dict) }}
      {{- range $name, $value := $store }}{{ if $value }}{{ $_ := set $env $name $value }}{{ end }}{{ end }}
      env:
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
