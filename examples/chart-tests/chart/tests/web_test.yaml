suite: web
templates: [web.yaml]
tests:
  - it: scales
    set: {replicas: 3}
    documentSelector: {path: kind, value: Deployment}
    asserts:
      - equal: {path: spec.replicas, value: 3}
  - it: needs an image
    set: {image: ""}
    asserts:
      - failedTemplate: {errorMessage: set an image}
