"""Objects as pydantic models, and their way back."""
