//! A transactional property graph on any backend.
