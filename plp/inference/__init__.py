"""The algorithm of each task, on a lineage: what to compile, and which passes to run."""
