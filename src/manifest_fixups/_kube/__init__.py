"""Facts about Kubernetes and the tools around it. Nothing here knows of YAML."""
