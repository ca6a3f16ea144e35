"""Where an object is."""

Place = tuple[str | None, str]  # This is a namespace and a name.
