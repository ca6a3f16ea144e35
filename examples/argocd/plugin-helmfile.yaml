# Takes every app that has a helmfile, and no other. It has the name of argo-cd-helmfile's
# plugin, so Applications that name that one need no change.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: helmfile
spec:
  discover:
    find:
      glob: "{helmfile.yaml,helmfile.yaml.gotmpl,helmfile.d}"
  init:
    command: [manifest-fixups, cmp, init]
  generate:
    command: [manifest-fixups, cmp, generate]
  parameters:
    dynamic:
      command: [manifest-fixups, cmp, parameters]
  provideGitCreds: true
  preserveFileMode: true  # helmfile hooks run scripts from the repository
