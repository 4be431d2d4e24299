"""The stand-ins for NumPy's functions. Importing `functions` registers them all."""
