apiVersion: v1
kind: Secret
metadata: {name: pager}
stringData:
  token: <path:secret/data/pager#token>
