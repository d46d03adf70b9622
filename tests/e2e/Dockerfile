# The image under test, kept from looking beyond its cluster, and patient with a small, busy node.
ARG IMAGE
FROM ${IMAGE}
ENV AWS_EC2_METADATA_DISABLED=true RAY_agent_register_timeout_ms=300000 RAY_worker_register_timeout_seconds=300
USER root
# Ray learns a pod's address from the route to a public one. The route to the API server gives the same answer.
RUN cd /opt/venv/lib/python*/site-packages/ray/_private \
    && sed -i 's/return node_ip_address_from_perspective(address/& or os.environ["KUBERNETES_SERVICE_HOST"] + ":443"/' services.py \
    && grep -q KUBERNETES_SERVICE_HOST services.py && python -S -m compileall -q services.py
USER 1000:1000
