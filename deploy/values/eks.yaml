# Amazon EKS: sessions in S3, the head on an on-demand node, and workers on spot nodes.
# The role needs s3:ListBucket, s3:GetObject, s3:PutObject, s3:DeleteObject and s3:AbortMultipartUpload.

store:
  region: eu-west-1

serviceAccount:
  name: palladio
  # IRSA. For Pod Identity, remove the annotation and run:
  #   aws eks create-pod-identity-association --cluster-name CLUSTER --namespace NAMESPACE \
  #     --service-account palladio --role-arn ROLE
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/palladio

# The labels of managed node groups. Karpenter's is karpenter.sh/capacity-type: on-demand or spot.
head:
  nodeSelector:
    eks.amazonaws.com/capacityType: ON_DEMAND

workers:
  default: null
  # One fits a node of 8 vCPUs and 16 GiB, beside the node's own pods.
  spot:
    cpu: 7
    memory: 12Gi
    maxReplicas: 30
    nodeSelector:
      eks.amazonaws.com/capacityType: SPOT
