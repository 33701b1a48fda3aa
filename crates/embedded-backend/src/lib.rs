//! The storage interface on a local engine, on disk or in memory.
