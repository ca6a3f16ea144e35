apiVersion: v2
name: pricing
version: 1.0.0
