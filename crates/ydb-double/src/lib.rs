//! A strict stand-in for a YDB server, for tests only.
