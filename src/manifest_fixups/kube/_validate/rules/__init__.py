"""What the API server checks beyond its OpenAPI schema, with a file for each family of kinds."""
