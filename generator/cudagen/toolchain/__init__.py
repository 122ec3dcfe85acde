"""Finding toolkits and headers, and running the C compiler within limits."""
