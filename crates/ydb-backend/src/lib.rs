//! The storage interface on YDB.
