"""Models of custom resources, from their CRDs: at run time, and as source."""
