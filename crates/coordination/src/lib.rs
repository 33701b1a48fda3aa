//! Id blocks and a durable message log, on any backend.
