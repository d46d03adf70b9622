{{- if not .Values.auth.existingSecret }}
{{- $name := include "palladio.tokenSecret" . }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace $name | dig "data" "auth_token" "" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ quote $name }}
  labels: {{- include "palladio.labels" . | nindent 4 }}
data:
  auth_token: {{ $earlier | default (randAlphaNum 48 | b64enc) | quote }}
{{- end }}
