//! Other databases, to compare answers and speed with.

mod answer;
mod tinkergraph;

pub use answer::{Order, difference};
pub use tinkergraph::TinkerGraph;
