"""A testbed for Intel SGX under virtualization."""

__version__ = "0.1.0"
