repository:
  environments:
    - name: production
      roots: [bootstrap/production]
      kubeVersion: "1.33"
    - name: staging
      roots: [bootstrap/staging]
  plugins:
    argocd-vault-plugin: {like: directory}
