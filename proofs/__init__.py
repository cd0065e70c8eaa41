"""Machine-checked proofs of the theory that exactols relies on. See README.md."""
