{{/*
The operator's version, as far as anyone may see it: RayCronJob came with 1.6, and 1.7 brought no new kind.
`helm template` sees no cluster, and renders for the newest.
*/}}
{{- define "palladio.kuberay" -}}
{{- $apis := .Capabilities.APIVersions }}
{{- $old := and ($apis.Has "ray.io/v1") (not ($apis.Has "ray.io/v1/RayCronJob")) }}
{{- .Values.kuberayVersion | default (ternary "1.5.0" "1.7.0" $old) }}
{{- end }}

{{/*
Of (list ROOT VERSION WHAT REMEDY). Helm 3 lets the API server drop unknown fields, so the chart must look.
RayCluster's definition tells the versions apart, but reading it takes a cluster-wide right: only in doubt.
*/}}
{{- define "palladio.needsKuberay" -}}
{{- $root := first . }}
{{- $needed := index . 1 }}
{{- $found := include "palladio.kuberay" $root }}
{{- if and (not $root.Values.kuberayVersion) (or (eq $found "1.5.0") (eq $needed "1.7")) }}
{{- range lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "rayclusters.ray.io" | dig "spec" "versions" list }}
{{- if eq .name "v1" }}
{{- $fields := .schema.openAPIV3Schema.properties.spec.properties }}
{{- if hasKey $fields.workerGroupSpecs.items.properties "priority" }}{{ $found = "1.7.0" }}
{{- else if hasKey $fields "upgradeStrategy" }}{{ $found = "1.6.0" }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- if semverCompare (print "<" $needed) $found }}
{{- fail (printf "%s needs KubeRay %s or later, and this cluster's is older. %s" (index . 2) $needed (last .)) }}
{{- end }}
{{- end }}

{{- define "palladio.deletePods" -}}
kubectl --namespace {{ .Release.Namespace }} delete pod --selector ray.io/cluster={{ .Release.Name }}
{{- end }}
