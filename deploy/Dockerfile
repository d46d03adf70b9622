# From the checkout's root: docker build --file deploy/Dockerfile --tag palladio-ray .

# Any image with glibc, bash, and Python 3.11 or later with venv.
ARG BASE=python:3.11-slim-bookworm

# A stage of its own, so that an edit elsewhere in pyproject.toml does not reinstall the dependencies.
FROM ${BASE} AS requirements
ARG EXTRAS="biom gcs h5ad r"
COPY pyproject.toml deploy/image/requirements.py /
RUN python3 /requirements.py /pyproject.toml ${EXTRAS} > /requirements.txt

FROM ${BASE}
ARG PIP_CERT
ENV PATH=/opt/venv/bin:${PATH}
COPY --from=requirements /requirements.txt /opt/build/
COPY constraints.txt /opt/build/
# Without bytecode Ray starts half as fast, and Python's own images ship none for the standard library.
RUN python3 -m venv /opt/venv \
    && pip install --quiet --no-cache-dir --no-compile --only-binary :all: \
        --constraint /opt/build/constraints.txt --requirement /opt/build/requirements.txt \
    && packages=$(python -c 'import site; print(site.getsitepackages()[0])') \
    && (cd "$packages" && rm -rf ray/jars pyarrow/include \
        && find biom h5py matplotlib numba pandas pyarrow scipy sklearn -type d -name tests -prune -exec rm -r {} +) \
    && python -m compileall -qq -j 0 -x '/tests?/' "$packages" "$(python -c 'import os; print(os.path.dirname(os.__file__))')"

# The operator may start a login shell, which resets PATH.
RUN useradd --uid 1000 --home-dir /tmp palladio && echo 'PATH=/opt/venv/bin:$PATH' > /etc/profile.d/venv.sh

COPY pyproject.toml README.md LICENSE* /opt/build/
COPY palladio_ray /opt/build/palladio_ray
COPY deploy/image /opt/build/image
RUN pip install --quiet --no-cache-dir --no-deps /opt/build && pip check \
    && packages=$(python -c 'import site; print(site.getsitepackages()[0])') \
    && cp /opt/build/image/palladio_caches.py "$packages" \
    && python /opt/build/image/warm_up.py \
    && echo 'import palladio_caches; palladio_caches.activate()' > "$packages/palladio_caches.pth"

# Ray writes to the home folder, and only /tmp need be writable.
ENV HOME=/tmp RAY_USAGE_STATS_ENABLED=0 PYTHONUNBUFFERED=1
USER 1000:1000
WORKDIR /tmp
CMD ["palladio-ray", "--help"]
