"""What the checked functions call before and after C."""
