"""From the headers asked for to the modules to bind: reading, skips, subsets and shared types."""
