"""From an Application's sources to what is rendered, and to the files that this reads."""
