//! One bit for each dimension, after RaBitQ (Gao and Long, 2024).
//!
//! A vector's residual `r` is its offset from a centroid. After a fixed random rotation, the signs of `r` are its code,
//! and `scale * <signs, q>` estimates `<r, q>` without bias, with an error that is known. A search adds the products
//! four dimensions at a time, by looking them up in tables that fit a register.

mod block;
mod entry;
mod rotation;
mod shortlist;
mod tables;

pub use block::{Block, Form};
pub use entry::{Encoder, Entry, Source};
pub use rotation::Rotation;
pub use shortlist::{Candidate, Shortlist};
pub use tables::Probe;
