"""The pages. Each route reads the request, calls an operation and names a template."""
