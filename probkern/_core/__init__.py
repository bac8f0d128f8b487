"""Every compiled function, on plain arrays."""
