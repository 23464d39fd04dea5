---
# The account that workloads run as. It cannot log in.
benchmark_user_name: sgxlab
