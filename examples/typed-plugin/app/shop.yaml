apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pricebooks.shop.example}
spec:
  group: shop.example
  scope: Namespaced
  names: {kind: PriceBook, plural: pricebooks}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                currency: {type: string, enum: [EUR, GBP]}
                maxDiscount: {type: integer, maximum: 50, description: In per cent.}
---
apiVersion: shop.example/v1
kind: PriceBook
metadata: {name: summer}
spec: {currency: EUR, maxDiscount: 20}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - {name: web, image: "nginx:1.27"}
