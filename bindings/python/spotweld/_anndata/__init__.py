"""AnnData, and single matrices in its layout."""
