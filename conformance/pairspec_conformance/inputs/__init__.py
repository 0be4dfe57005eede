"""The inputs that targets are tried on."""
