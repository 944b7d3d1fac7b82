"""The paper: what code guarantees in it, and what its writer adds."""
