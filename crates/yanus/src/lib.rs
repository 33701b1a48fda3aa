//! A transactional Gremlin graph database.
