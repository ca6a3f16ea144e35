"""Renders a chart, and knows what that render reads."""
