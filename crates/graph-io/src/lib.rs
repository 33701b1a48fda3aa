//! Wire and file formats for graphs.
