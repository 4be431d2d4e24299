"""Times Spotweld beside the tools that a user would otherwise pick. bench/run builds and starts it."""
