"""Experiment files: from YAML to a resolved `Experiment`, or to an error with its file and line."""
