"""What fields an object has, by the generated table or by its CRD."""
