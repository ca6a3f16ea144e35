# Helm 4 takes a post-renderer only as a plugin. This one runs the command that is on PATH.
apiVersion: v1
type: postrenderer/v1
name: manifest-fixups
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: manifest-fixups
