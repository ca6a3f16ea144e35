"""Resources, manifests, selectors and typed views."""
