//! The vector engine against brute force, on seeded data.

mod answers;
mod concurrency;
mod model;
mod refusals;
mod snapshots;
mod upkeep;
