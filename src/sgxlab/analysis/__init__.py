"""Statistics over stored results. Pure: it is handed records and a way to read samples."""
