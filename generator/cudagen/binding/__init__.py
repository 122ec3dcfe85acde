"""What C's declarations become in Python: names, types, and the plan of each checked call."""
