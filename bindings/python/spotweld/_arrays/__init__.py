"""What an array's operators, subscripts and reductions build."""
