"""What Argo CD tells a plugin about an app, and what the plugin answers."""
