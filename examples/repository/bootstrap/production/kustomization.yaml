resources: [../base, alerts.yaml]
patches:
  - target: {name: shop}
    patch: |
      - op: add
        path: /spec/source/helm
        value:
          valueFiles: [/values/production.yaml, "secrets:///values/production.sops.yaml"]
