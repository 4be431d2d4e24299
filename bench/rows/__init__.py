"""One module for each kind of row: its input, our side, its peers, and how their results compare."""
