# Lets two workers join the head on a node of two cores. Their limits, and so Ray's count of CPUs, stay.
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: small-node}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector:
      matchLabels: {ray.io/node-type: worker}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: '[JSONPatch{op: "replace", path: "/spec/containers/0/resources/requests/cpu", value: "275m"}]'
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: small-node}
spec: {policyName: small-node}
