"""One run: its options, what the target supports, known failures, and the runner."""
