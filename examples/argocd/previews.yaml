# A preview of each open pull request. Closing the request deletes it.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop-previews
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - pullRequest:
        github: {owner: example, repo: shop, labels: [preview]}
  template:
    metadata:
      name: "shop-pr-{{.number}}"
      finalizers: [resources-finalizer.argocd.argoproj.io]
    spec:
      project: previews
      source:
        repoURL: https://github.com/example/shop.git
        targetRevision: "{{.head_sha}}"
        path: deploy/production
        plugin:
          name: manifest-fixups
          parameters:
            - {name: preview, string: "pr-{{.number}}"}
      destination:
        server: https://kubernetes.default.svc
        namespace: "pr-{{.number}}"
      syncPolicy:
        automated: {prune: true}
