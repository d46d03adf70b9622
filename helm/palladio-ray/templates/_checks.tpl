{{/*
What values.schema.json cannot say, or cannot explain. The API server would accept all of this, and the
release would then hang on an event in the operator's log.
*/}}
{{- define "palladio.check" -}}
{{- $values := .Values }}
{{- if not $values.image }}
{{- fail "image is not set. Build deploy/Dockerfile, push it, and add --set image=REGISTRY/palladio-ray:TAG." }}
{{- end }}
{{- /* A RayJob's name has at most 47 characters, of which the revision takes up to 4. */}}
{{- $most := eq $values.mode "job" | ternary 43 53 }}
{{- if or (gt (len .Release.Name) $most) (not (regexMatch "^[a-z][-a-z0-9]*$" .Release.Name)) }}
{{- fail (printf "KubeRay cannot use the release name %q. Start with a letter, and use at most %d letters, digits and hyphens." .Release.Name $most) }}
{{- end }}
{{- if semverCompare "<2.53.0" $values.rayVersion }}
{{- fail "rayVersion must be 2.53.0 or later, for token authentication and the health probes." }}
{{- end }}
{{- if include "palladio.kuberay" . | semverCompare "<1.5" }}
{{- fail "kuberayVersion must be 1.5.0 or later." }}
{{- end }}
{{- if not (or $values.serviceAccount.create $values.serviceAccount.name) }}
{{- fail "serviceAccount.create is false, so serviceAccount.name must name an existing account." }}
{{- end }}
{{- include "palladio.checkNoPassword" (list "store.endpoint" $values.store.endpoint) }}

{{- include "palladio.checkNode" (dict "root" . "key" "head" "own" $values.head) }}
{{- if hasKey ($values.head.rayStartParams | default dict) "num-cpus" }}
{{- fail "head.rayStartParams.num-cpus cannot be set: experiments on the head would starve it. Add a worker group with minReplicas." }}
{{- end }}
{{- $capacity := 0 }}
{{- range $name, $group := $values.workers }}
{{- /* Under --reuse-values, the null that removed a group is still there. */}}
{{- if not $group }}{{ $_ := unset $values.workers $name }}{{ continue }}{{ end }}
{{- include "palladio.checkNode" (dict "root" $ "key" (print "workers." $name) "own" $group) }}
{{- if gt (int $group.minReplicas) (int $group.maxReplicas) }}
{{- fail (printf "workers.%s: minReplicas (%d) is above maxReplicas (%d)." $name (int $group.minReplicas) (int $group.maxReplicas)) }}
{{- end }}
{{- if $group.priority }}
{{- $key := printf "workers.%s.priority" $name }}
{{- if semverCompare "<2.56.0" $values.rayVersion }}
{{- fail (printf "%s needs a rayVersion of 2.56.0 or later. Remove it, or use a newer image." $key) }}
{{- end }}
{{- include "palladio.needsKuberay" (list $ "1.7" $key "Remove it.") }}
{{- end }}
{{- $capacity = add $capacity $group.maxReplicas }}
{{- end }}
{{- if not $capacity }}
{{- fail "No worker could ever start. Give a group under workers a maxReplicas of 1 or more." }}
{{- end }}
{{- if eq $values.mode "job" }}
{{- include "palladio.needsKuberay" (list . "1.6" "mode=job" "Use mode=cluster and `palladio-ray submit`.") }}
{{- include "palladio.checkJob" . }}
{{- else if $values.job.out }}
{{- fail "job.out is set, but a standing cluster runs nothing by itself. Add --set mode=job." }}
{{- end }}
{{- end }}

{{- define "palladio.checkNode" -}}
{{- $pod := include "palladio.podSettings" . | fromJson }}
{{- $shared := include "palladio.sharedMemory" $pod | int64 }}
{{- if or (lt $shared 104857600) (ge $shared (include "palladio.bytes" $pod.memory | int64)) }}
{{- fail (printf "%s: sharedMemory (a quarter of memory if unset) must be at least 100Mi, and less than memory." .key) }}
{{- end }}
{{- range $name, $value := $pod.env }}
{{- if regexMatch "^AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)$" $name }}
{{- fail (printf "env.%s would be readable by all who can see the pods. Put it in a Secret, and name that in store.existingSecret." $name) }}
{{- else if hasPrefix "RAY_AUTH_" $name }}
{{- fail (printf "env.%s cannot be set: token authentication is always on. For your own token, use auth.existingSecret." $name) }}
{{- else if has $name (list "RAY_enable_autoscaler_v2" "RAY_REDIS_ADDRESS" "REDIS_USERNAME") }}
{{- fail (printf "KubeRay refuses this cluster with env.%s. Remove it." $name) }}
{{- end }}
{{- end }}
{{- range $name, $value := pick ($pod.rayStartParams | default dict) "labels" "redis-username" "port" "dashboard-port" }}
{{- fail (printf "%s.rayStartParams.%s belongs to KubeRay and the chart. Remove it." $.key $name) }}
{{- end }}
{{- $volumes := list "ray-tmp" "ray-shm" "ray-job" }}
{{- range $pod.volumes }}
{{- if has .name $volumes }}
{{- fail (printf "%s: the volume name %q is taken. Choose another." $.key .name) }}
{{- end }}
{{- $volumes = append $volumes .name }}
{{- end }}
{{- $paths := list "/tmp" "/dev/shm" (include "palladio.jobFolder" .) }}
{{- range $pod.volumeMounts }}
{{- if not (has .name (slice $volumes 3)) }}
{{- fail (printf "%s: volumeMounts names %q, which is not among its volumes." $.key .name) }}
{{- else if has .mountPath $paths }}
{{- fail (printf "%s: %s is already mounted. Choose another mountPath." $.key .mountPath) }}
{{- end }}
{{- $paths = append $paths .mountPath }}
{{- end }}
{{- end }}

{{- define "palladio.checkJob" -}}
{{- $job := .Values.job }}
{{- $config := trimPrefix "\ufeff" $job.config | fromToml }}
{{- with $config.Error }}
{{- fail (printf "job.config is not TOML (%s). Give the file's text: --set-file job.config=FILE." .) }}
{{- end }}
{{- if not $job.out }}
{{- fail "job.out is not set. Name the session, as in --set job.out=s3://BUCKET/sessions/NAME." }}
{{- end }}
{{- if hasKey $job.files "config.toml" }}
{{- fail "job.files cannot hold config.toml. Give that text as job.config." }}
{{- end }}

{{- /* Each path that the run will use: the config's, under job.set's, under the two flags'. */}}
{{- $paths := dict }}
{{- range $key := list "data.path" "data.labels" "data.metadata" "model.file" }}
{{- $section := get $config (splitList "." $key | first) }}
{{- $place := "" }}
{{- if kindIs "map" $section }}{{ $place = get $section (splitList "." $key | last) }}{{ end }}
{{- /* By block, since data.path may be a table. A single file has the name "". */}}
{{- $urls := dict }}
{{- range $block, $url := kindIs "map" $place | ternary $place (dict "" $place) }}
{{- include "palladio.checkNoPassword" (list $key (toString $url)) }}
{{- $_ := set $urls $block (hasKey $job.files (toString $url | clean) | ternary (print (include "palladio.jobFolder" $) "/") (toString $url)) }}
{{- end }}
{{- range $job.set }}
{{- $assignment := splitn "=" 2 . }}
{{- $name := trim $assignment._0 }}
{{- $url := trimAll " \"'" (default "" $assignment._1) }}
{{- if eq $name $key }}{{ $urls = hasPrefix "{" $url | ternary (get (fromToml (print "table = " $url)) "table" | default dict) (dict "" $url) }}
{{- else if hasPrefix (print $key ".") $name }}{{ $_ := set $urls (trimPrefix (print $key ".") $name) $url }}
{{- end }}
{{- end }}
{{- if and (eq $key "data.path") $job.data }}{{ $urls = dict }}{{ end }}
{{- range $block, $url := $urls }}{{ $_ := set $paths (print $key "." $block | trimSuffix ".") $url }}{{ end }}
{{- if and (eq $key "data.path") (not $job.data) (not (values $urls | compact)) }}
{{- fail "The job has no data. Set job.data, or path under [data] in job.config." }}
{{- end }}
{{- end }}
{{- range $key, $path := dict "data.path" $job.data "data.labels" $job.labels }}
{{- if hasKey $job.files $path }}{{ $_ := set $paths $key (print (include "palladio.jobFolder" $) "/") }}
{{- else if $path }}{{ $_ := set $paths $key $path }}
{{- end }}
{{- end }}
{{- range $key, $path := set $paths "job.out" $job.out }}
{{- include "palladio.checkNoPassword" (list $key $path) }}
{{- $local := trimPrefix "file://" $path }}
{{- $reached := or (not $path) (contains "://" $local) }}
{{- if and (ne $key "job.out") (hasPrefix (print (include "palladio.jobFolder" $) "/") $local) }}{{ $reached = true }}{{ end }}
{{- range $.Values.pod.volumeMounts }}
{{- if hasPrefix (print (clean .mountPath) "/") (clean $local) }}{{ $reached = true }}{{ end }}
{{- end }}
{{- if not $reached }}
{{- fail (printf "The pods cannot reach %s = %q. Use a URL such as s3://BUCKET/NAME, or a path under pod.volumeMounts. A small input can go in job.files." $key $path) }}
{{- end }}
{{- end }}
{{- end }}

{{/* Of (list KEY URL). */}}
{{- define "palladio.checkNoPassword" -}}
{{- if regexMatch "://([^/]*:[^/]*@|[^?]*[?])" (last .) }}
{{- fail (printf "%s holds a password or a signed query. Put credentials in a Secret, and name that in store.existingSecret." (first .)) }}
{{- end }}
{{- end }}
