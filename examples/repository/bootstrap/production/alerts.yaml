apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: alerts, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: monitoring}
  source:
    repoURL: https://git.example/platform.git
    targetRevision: HEAD
    path: alerts
    plugin: {name: argocd-vault-plugin}
