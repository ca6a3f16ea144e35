# yaml-language-server: $schema=../docs/fixups.schema.json
version: 1
namespace: shop
createNamespaces: true
transforms:
  - patch:
      target: {kind: Deployment, name: "web*"}
      json: [{op: replace, path: /spec/replicas, value: 3}]
  - images:
      registries: {docker.io: mirror.example/hub}
  - drop:
      target: {hook: test}
