"""The workloads, and two ways to time them: side by side in one run, and over history in asv."""
