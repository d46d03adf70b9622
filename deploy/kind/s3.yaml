# A small S3 server (SeaweedFS) for trials. Its files go with the pod.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: s3
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: s3}
  template:
    metadata:
      labels: {app.kubernetes.io/name: s3}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: s3
          image: chrislusf/seaweedfs:4.18
          command:
            - weed
            - server
            - -dir=/data
            - -ip=127.0.0.1
            - -ip.bind=127.0.0.1
            - -master.peers=none
            - -master.telemetry=false
            - -master.volumeSizeLimitMB=256
            - -volume.max=100
            - -s3
            - -s3.ip.bind=0.0.0.0
            - -s3.port.iceberg=0
          envFrom:
            - secretRef: {name: s3-credentials}
          # The pod is not ready before it has the bucket "palladio".
          lifecycle:
            postStart:
              exec:
                command:
                  - sh
                  - -c
                  - |
                    ask() { echo "$1" | weed shell -master=127.0.0.1:9333; }
                    until ask s3.bucket.list | grep -q palladio; do ask 's3.bucket.create -name palladio'; sleep 1; done
          readinessProbe:
            tcpSocket: {port: 8333}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - {name: data, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: s3
spec:
  selector: {app.kubernetes.io/name: s3}
  ports:
    - port: 8333
---
# Only the S3 port asks for the keys.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: s3
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: s3}
  ingress:
    - ports:
        - port: 8333
