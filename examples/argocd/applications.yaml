# A helmfile with releases in several namespaces. With no destination namespace, they are created.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc}
  source:
    repoURL: https://git.example/shop/deploy.git
    path: examples/helmfile
    plugin:
      name: manifest-fixups
---
# One chart, with values. Everything is labelled with the app's name, so that it can be pruned.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: outlet}
  source:
    repoURL: https://git.example/shop/deploy.git
    path: examples/helmfile/charts/app
    plugin:
      name: manifest-fixups
      parameters:
        - {name: values, string: "replicas: 3"}
        - {name: create-namespaces, string: "true"}
---
# Moved from argo-cd-helmfile as it was. It takes one release, whose namespace exists already.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: backoffice
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: backoffice}
  source:
    repoURL: https://git.example/shop/deploy.git
    path: examples/helmfile
    plugin:
      name: helmfile
      env:
        - {name: HELMFILE_GLOBAL_OPTIONS, value: -l name=worker}
        - {name: HELMFILE_USE_CONTEXT_NAMESPACE, value: "true"}
