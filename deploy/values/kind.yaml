# The cluster that deploy/kind/up.sh makes. Docker needs about 10 GB of memory and 6 CPUs for it.

image: localhost/palladio-ray:dev
imagePullPolicy: Never

store:
  endpoint: http://s3:8333
  region: us-east-1
  existingSecret: s3-credentials

head:
  cpu: 500m

autoscaler:
  cpu: 250m

workers:
  default:
    cpu: 1
    memory: 2Gi
    maxReplicas: 2
