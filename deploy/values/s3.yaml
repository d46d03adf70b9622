# Any Kubernetes cluster with an S3 server of your own. First:
#   kubectl create secret generic s3-credentials --from-env-file=FILE
# where FILE has the lines AWS_ACCESS_KEY_ID=... and AWS_SECRET_ACCESS_KEY=...

store:
  endpoint: https://s3.example.org
  region: us-east-1
  existingSecret: s3-credentials

# A group for each size of machine. The autoscaler chooses among them.
workers:
  default:
    maxReplicas: 20
  large:
    cpu: 16
    memory: 32Gi
    maxReplicas: 4
