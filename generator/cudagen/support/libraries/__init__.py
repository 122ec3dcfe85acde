"""What only the checked functions of the math libraries, NCCL and cuFile call."""
