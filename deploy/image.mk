# `make image` builds deploy/Dockerfile with buildah, runs it under podman as the chart would, and prints
# its size and the time to its first experiment. It needs root, buildah, podman, runc and debootstrap.

IMAGE ?= localhost/palladio-ray:dev
# Made here from Debian's packages, so that no image registry is needed. Any other BASE is pulled.
LOCAL_BASE := localhost/palladio-base:bookworm
BASE ?= $(LOCAL_BASE)
# A command to run the test through, such as one that takes the network away.
SANDBOX ?=
# Behind a proxy with its own certificate authority, pip needs the host's bundle while the image is built.
TRUST := $(if $(PIP_CERT),--volume $(PIP_CERT):/run/ca.crt:ro --build-arg PIP_CERT=/run/ca.crt)

.PHONY: image image-base image-build image-test e2e e2e-kind

image: image-build
	$(MAKE) image-test

image-base:
	buildah inspect --type image $(LOCAL_BASE) >/dev/null 2>&1 || deploy/base.sh $(LOCAL_BASE)

image-build: $(if $(filter $(LOCAL_BASE),$(BASE)),image-base)
	buildah build --isolation chroot --layers $(TRUST) --build-arg BASE=$(BASE) --file deploy/Dockerfile --tag $(IMAGE) .

image-test: .venv/.test
	$(BIN)/python -m tests.support.programs >/dev/null
	IMAGE=$(IMAGE) $(SANDBOX) $(BIN)/pytest -q -s tests/kubernetes/image.py

# `make e2e` follows docs/kubernetes.md on a one-node cluster of its own, and `make e2e-kind` on kind.
# KUBERAY=1.5.0 and HELM=3.19.0 choose other versions, and CHECKS='-k token' some of the checks.
E2E_IMAGE := localhost/palladio-ray:e2e
E2E_BUILD := --build-arg IMAGE=$(IMAGE) --tag $(E2E_IMAGE) tests/e2e
E2E_CHECKS := $(BIN)/pytest -v --exitfirst --durations=0 tests/e2e/job.py tests/e2e/standing.py $(CHECKS)

e2e: .venv/.test image-build
	buildah build --isolation chroot --layers --pull-never $(E2E_BUILD)
	$(BIN)/python -m tests.e2e $(E2E_CHECKS)

e2e-kind: .venv/.test
	deploy/kind/up.sh --operator-only
	docker build --tag $(E2E_IMAGE)-next $(E2E_BUILD)
	kind load docker-image --name palladio $(E2E_IMAGE) $(E2E_IMAGE)-next
	kind export kubeconfig --name palladio --kubeconfig .venv/kind.kubeconfig
	E2E_KUBECONFIG=.venv/kind.kubeconfig $(E2E_CHECKS)
