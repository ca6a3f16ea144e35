# No discover rule: an Application chooses this plugin by name, and no other app pays for it.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: manifest-fixups
spec:
  init:
    command: [manifest-fixups, cmp, init]
  generate:
    command: [manifest-fixups, cmp, generate]
  parameters:
    dynamic:
      command: [manifest-fixups, cmp, parameters]
  provideGitCreds: true
  preserveFileMode: false
