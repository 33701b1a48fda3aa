//! The Gremlin Server protocol.
