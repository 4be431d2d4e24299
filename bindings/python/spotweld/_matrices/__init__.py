"""What a sparse matrix computes: statistics and products."""
