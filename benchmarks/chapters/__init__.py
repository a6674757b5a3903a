"""The jobs of each further chapter, in its module's `JOBS`."""
