# One Application for each file in environments/.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: shop, namespace: argocd}
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example/platform.git
        revision: HEAD
        files: [{path: environments/*.yaml}]
  template:
    metadata: {name: "shop-{{ .environment }}"}
    spec:
      project: default
      destination: {name: in-cluster, namespace: "{{ .environment }}"}
      source:
        repoURL: https://git.example/platform.git
        targetRevision: HEAD
        path: chart
        helm:
          releaseName: shop
          valueFiles: ["/environments/{{ .path.filename }}"]
