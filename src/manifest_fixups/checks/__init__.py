"""What would go wrong at sync. Import `check` and `Finding` from `manifest_fixups`."""
