"""Python handlers, and the `service` job that calls one."""
