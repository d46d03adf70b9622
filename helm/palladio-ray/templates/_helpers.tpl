{{/* Not app.kubernetes.io/name: the operator's Services select pods by its own value of that label. */}}
{{- define "palladio.selector" -}}
app.kubernetes.io/part-of: palladio-ray
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "palladio.labels" -}}
{{ include "palladio.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}

{{/* The operator clips a service account's name to 50 characters. */}}
{{- define "palladio.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (trunc 50 .Release.Name | trimAll "-") }}
{{- end }}

{{- define "palladio.tokenSecret" -}}
{{ .Values.auth.existingSecret | default (print .Release.Name "-token") }}
{{- end }}

{{/* Not left to authOptions, which KubeRay 1.5.0 lacks, and for which 1.5.1 makes a token of its own. */}}
{{- define "palladio.tokenVariables" -}}
- {name: RAY_AUTH_MODE, value: token}
- name: RAY_AUTH_TOKEN
  valueFrom: {secretKeyRef: {name: {{ include "palladio.tokenSecret" . | quote }}, key: auth_token}}
{{- end }}

{{/* A RayJob runs once, so each upgrade replaces it with a new one, which resumes the session. */}}
{{- define "palladio.jobName" -}}
{{ .Release.Name }}-{{ .Release.Revision }}
{{- end }}

{{- define "palladio.jobFolder" -}}
/etc/palladio-ray
{{- end }}

{{/* A quantity such as 1.5Gi, in bytes. */}}
{{- define "palladio.bytes" -}}
{{- $units := dict "M" 1e6 "G" 1e9 "T" 1e12 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{ mulf (regexFind "^[0-9.]+" .) (get $units (regexFind "[A-Za-z]+$" .)) | int64 }}
{{- end }}

{{/* The size in bytes of /dev/shm, for the head or a worker group. */}}
{{- define "palladio.sharedMemory" -}}
{{- if .sharedMemory }}{{ include "palladio.bytes" .sharedMemory }}
{{- else }}{{ div (include "palladio.bytes" .memory) 4 }}
{{- end }}
{{- end }}

{{- define "palladio.resources" -}}
{{- $amounts := merge (dict "cpu" (toString .cpu) "memory" .memory) (.extraResources | default dict) -}}
{{ dict "requests" $amounts "limits" $amounts | toJson }}
{{- end }}

{{/* One word for a shell. Kubernetes expands $(NAME) and $$ even inside quotes, so '' follows each $. */}}
{{- define "palladio.word" -}}
{{- if regexMatch "^[A-Za-z0-9_./:=@-]+$" . }}{{ . }}
{{- else }}'{{ . | replace "'" `'"'"'` | replace "$" "$''" }}'
{{- end }}
{{- end }}
