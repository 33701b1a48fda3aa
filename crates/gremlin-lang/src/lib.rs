//! Gremlin as bytecode, with its text parser and fluent builder. This crate does not know what a step means.

mod bytecode;

pub use bytecode::{Arg, Bytecode, Instruction, Predicate, Strategy};
