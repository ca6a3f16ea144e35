"""From settings to a list of transforms: one place for flags, fixups.yaml, Argo CD and KRM."""
