# Google GKE with Workload Identity: sessions at gs:// URLs, and workers on spot nodes.
# Give the service account the bucket, and install the gcs extra on your own machine:
#   gcloud storage buckets add-iam-policy-binding gs://BUCKET --role roles/storage.objectUser --member \
#     principal://iam.googleapis.com/projects/PROJECT_NUMBER/locations/global/workloadIdentityPools/PROJECT_ID.svc.id.goog/subject/ns/NAMESPACE/sa/palladio

serviceAccount:
  name: palladio
  # To act as an IAM service account instead:
  # annotations:
  #   iam.gke.io/gcp-service-account: palladio@PROJECT_ID.iam.gserviceaccount.com

pod:
  # Only nodes with Workload Identity. Remove this on Autopilot, where all have it.
  nodeSelector:
    iam.gke.io/gke-metadata-server-enabled: "true"

# Off the spot nodes, tainted or not. A job's submitter follows the head.
head:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: cloud.google.com/gke-spot, operator: DoesNotExist}

workers:
  default: null
  spot:
    cpu: 7
    memory: 12Gi
    maxReplicas: 30
    nodeSelector:
      cloud.google.com/gke-spot: "true"
    tolerations:
      - {key: cloud.google.com/gke-spot, operator: Equal, value: "true", effect: NoSchedule}
