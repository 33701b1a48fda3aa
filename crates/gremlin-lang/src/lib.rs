//! Gremlin as bytecode, with its text parser and fluent builder. This crate does not know what a step means.

mod builder;
mod bytecode;
mod construct;
mod parser;
pub mod syntax;
mod text;
mod vocabulary;

pub use builder::{__, IntoArgs, Traversal, g, p};
pub use bytecode::{Arg, Bytecode, Instruction, Predicate, Strategy};
pub use parser::{MAX_NESTING, Parameters, SyntaxError, parse, parse_all, parse_datetime};
pub use text::Literal;
