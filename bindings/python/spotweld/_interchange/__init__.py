"""Other libraries' objects, on their way in and out."""
