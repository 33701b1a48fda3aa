//! The parser's parts, for a language that has Gremlin within it: the scanner, and the names that Gremlin knows.

pub use crate::parser::constant::{bare, classes, members, qualified, type_name};
pub use crate::parser::error::{clipped, unknown};
pub use crate::parser::scanner::Scanner;
pub use crate::vocabulary::{
    PREDICATES, SOURCES, STARTS, STEPS, Signature, TERMINALS, predicate, source, step, terminal,
};
