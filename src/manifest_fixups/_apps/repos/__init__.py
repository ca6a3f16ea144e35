"""The files of the repositories that apps name: copies, which a render may write to."""
