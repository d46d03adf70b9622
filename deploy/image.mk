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

.PHONY: image image-base image-build image-test

image: image-build
	$(MAKE) image-test

image-base:
	buildah inspect --type image $(LOCAL_BASE) >/dev/null 2>&1 || deploy/base.sh $(LOCAL_BASE)

image-build: $(if $(filter $(LOCAL_BASE),$(BASE)),image-base)
	buildah build --isolation chroot --layers $(TRUST) --build-arg BASE=$(BASE) --file deploy/Dockerfile --tag $(IMAGE) .

image-test: .venv/.test
	$(BIN)/python -m tests.support.programs >/dev/null
	IMAGE=$(IMAGE) $(SANDBOX) $(BIN)/pytest -q -s tests/kubernetes/image.py
