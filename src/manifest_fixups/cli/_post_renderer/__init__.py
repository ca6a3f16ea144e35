"""The filter when Helm itself runs it."""
