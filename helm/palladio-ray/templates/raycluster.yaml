{{- if eq .Values.mode "cluster" }}
{{- include "palladio.check" . }}
{{- $live := lookup "ray.io/v1" "RayCluster" .Release.Namespace .Release.Name | dig "spec" "workerGroupSpecs" list }}
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: {{ quote .Release.Name }}
  labels: {{- include "palladio.labels" . | nindent 4 }}
spec:
  upgradeStrategy:
    type: {{ .Values.upgradeStrategy }}
  {{- include "palladio.clusterSpec" (dict "root" . "live" $live) | nindent 2 }}
{{- end }}
