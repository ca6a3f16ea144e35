"""What is applied when, what needs what, and the plan that makes it fit."""
