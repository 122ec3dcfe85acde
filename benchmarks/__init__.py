"""Times cudagen beside its peers. Run it with `make bench`; docs/speed.md has the method."""
