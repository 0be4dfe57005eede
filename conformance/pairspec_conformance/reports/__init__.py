"""Output only: a run as text, JSON, JUnit XML and a badge; test vectors; explanations."""
