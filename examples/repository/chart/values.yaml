image: nginx:1.27
label: web
replicas: 1
