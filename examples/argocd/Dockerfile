# From the top of the repository:
#   docker build -f examples/argocd/Dockerfile -t registry.example/manifest-fixups:0.4.0 .
# Add --build-arg PLUGIN=plugin-helmfile.yaml for the plugin that discovers helmfiles.
FROM mambaorg/micromamba:2 AS tools
RUN micromamba create -y -p /tmp/tools -c conda-forge kubernetes-helm=3.19 helmfile=1.5 kustomize=5.8

FROM python:3.13-slim
ARG PLUGIN=plugin.yaml
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 999 --no-user-group --create-home argocd
COPY --from=tools /tmp/tools/bin/helm /tmp/tools/bin/helmfile /tmp/tools/bin/kustomize /usr/local/bin/
COPY pyproject.toml README.md LICENSE /tmp/project/
COPY src /tmp/project/src
RUN pip install --no-cache-dir /tmp/project && rm -rf /tmp/project
COPY examples/argocd/${PLUGIN} /home/argocd/cmp-server/config/plugin.yaml
USER 999
ENTRYPOINT ["/var/run/argocd/argocd-cmp-server"]
