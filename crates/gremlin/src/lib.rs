//! Plans and runs Gremlin traversals.
