"""Values, parts and spaces as flags and TOML files write them."""
