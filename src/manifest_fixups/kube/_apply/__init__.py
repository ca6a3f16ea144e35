"""Hooks, waves and sync options: how Argo CD, Helm and kubectl apply an object."""
