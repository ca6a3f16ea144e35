"""Runs programs: their surroundings, their limits, and what they may say."""
