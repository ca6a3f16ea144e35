# Three releases in three namespaces. No chart names its namespace, and none of them exists.
releases:
  - name: pricing
    namespace: pricing
    chart: ./charts/pricing
  - name: web
    namespace: storefront
    chart: ./charts/app
    labels: {tier: web}
    values:
      - priceBook: true
  - name: worker
    namespace: backoffice
    chart: ./charts/app
