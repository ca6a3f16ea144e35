- id: manifest-fixups-check
  name: manifest-fixups check
  description: Says what would go wrong when these plain Kubernetes manifests are synced.
  entry: manifest-fixups check --allow-empty --manifests-only
  args: [--namespace=default]
  language: python
  additional_dependencies: [".[cel]"]
  files: \.ya?ml$
  # These are no manifests by their names. Other values files and patches are told by their use.
  exclude: (^|/)(\.|templates/|helmfile|(Chart|kustomization|fixups|values[^/]*)\.ya?ml$)
  # All files go to one run, so that it sees each object's CRD and what the object refers to.
  require_serial: true
