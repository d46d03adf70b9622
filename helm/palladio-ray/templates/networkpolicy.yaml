{{- if .Values.networkPolicy.enabled }}
{{- $own := dict "matchLabels" (include "palladio.selector" . | fromYaml) | toJson }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ quote .Release.Name }}
  labels: {{- include "palladio.labels" . | nindent 4 }}
spec:
  podSelector: {{ $own }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - from:
        - podSelector: {{ $own }}
    {{- /* A rule with an empty `from` would admit everyone. */}}
    {{- with .Values.networkPolicy.jobsApiFrom }}
    - from: {{ toJson . }}
      ports:
        - {port: 8265, protocol: TCP}
    {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - to:
        - podSelector: {{ $own }}
    {{- range . }}
    - {{ toJson . }}
    {{- end }}
  {{- end }}
{{- end }}
