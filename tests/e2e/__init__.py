"""docs/kubernetes.md, followed on real Kubernetes under the real operator: `make e2e`, or `make e2e-kind`."""

import os

KUBERAY = os.environ.get("KUBERAY", "1.7.0")
BEFORE_1_6 = KUBERAY.startswith("1.5.")
# deploy/image.mk builds the first. An upgrade goes to the same image under the second name.
IMAGE, NEXT_IMAGE = "localhost/palladio-ray:e2e", "localhost/palladio-ray:e2e-next"
