"""The inputs that targets are tried on: the corpus, and how a case is grown and shrunk."""
