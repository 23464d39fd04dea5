"""Results coming in and going out: imported samples, and archives of runs."""
