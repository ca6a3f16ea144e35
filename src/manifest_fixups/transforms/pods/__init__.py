"""The step that applies house rules to pods."""
