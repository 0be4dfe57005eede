"""What a target is held to: the judges, and the checks that pair them with inputs."""
