"""How large an experiment may be. Each is checked before the work that it bounds."""

MAX_FILE_BYTES = 2 << 20
MAX_DEPTH = 30
MAX_VALUES = 500_000
MAX_CHARACTERS = 64_000_000
MAX_PLATFORMS = 10_000
MAX_TRIALS = 1_000_000
MAX_SAMPLES = 100_000_000
