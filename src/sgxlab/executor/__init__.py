"""Runs on hosts and in guests, with Python 3.8's standard library alone. It imports nothing else of sgxlab."""
