{{- if eq .Values.mode "cluster" }}
{{- include "palladio.check" . }}
{{- $name := .Release.Name }}
{{- $live := lookup "ray.io/v1" "RayCluster" .Release.Namespace $name | dig "spec" "workerGroupSpecs" list }}
{{- $spec := include "palladio.clusterSpec" (dict "root" . "live" $live) | fromYaml }}

{{- /*
Recreate goes by the operator's hash of the spec, which omits tolerations and includes what the autoscaler
rereads as it runs. So the head carries a checksum of what pods are made from, and that decides.
*/}}
{{- $parts := list (omit $spec "autoscalerOptions" "workerGroupSpecs") (omit $spec.autoscalerOptions "idleTimeoutSeconds" "upscalingMode") }}
{{- range $spec.workerGroupSpecs }}{{ $parts = append $parts (pick . "groupName" "rayStartParams" "template") }}{{ end }}
{{- $checksum := toJson $parts | sha256sum }}
{{- $_ := merge $spec.headGroupSpec.template.metadata (dict "annotations" (dict "checksum/pods" $checksum)) }}
{{- $strategy := .Values.upgradeStrategy }}
{{- $heads := list }}
{{- $replaceable := true }}
{{- if $live }}
{{- range (lookup "v1" "Pod" .Release.Namespace "").items }}
{{- if and (eq (dig "labels" "ray.io/cluster" "" .metadata) $name) (eq (dig "labels" "ray.io/node-type" "" .metadata) "head") }}
{{- $heads = append $heads (dig "annotations" "checksum/pods" "" .metadata) }}
{{- $replaceable = dig "annotations" "ray.io/upgrade-strategy-recreate-hash" "" .metadata }}
{{- end }}
{{- end }}
{{- end }}
{{- $stale := and (eq $strategy "Recreate") (without $heads $checksum) }}
{{- if and $stale (not $replaceable) }}
{{- fail (print "This upgrade changes the pods, and replacing them needs KubeRay 1.6 or later, and a head that such an operator started. Add --set upgradeStrategy=None, and then run: " (include "palladio.deletePods" .)) }}
{{- else if and $heads (not $stale) }}
{{- $strategy = "None" }}
{{- end }}
{{- if or $stale (include "palladio.kuberay" . | semverCompare ">=1.6") }}
{{- $_ := set $spec "upgradeStrategy" (dict "type" $strategy) }}
{{- end }}
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: {{ quote $name }}
  labels: {{- include "palladio.labels" . | nindent 4 }}
spec: {{- toPrettyJson $spec | nindent 2 }}
{{- end }}
