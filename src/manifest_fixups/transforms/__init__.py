"""The built-in transforms, one to a file. Import them from `manifest_fixups`."""
