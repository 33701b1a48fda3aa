//! Evens out the ways in which drivers spell the parts of a traversal, whichever format carries them.

use smol_str::SmolStr;
use yanus_graph_codec::{Token, Value};
use yanus_gremlin_lang::{Arg, Instruction, Strategy};

pub(crate) const NO_LAMBDAS: &str = "a lambda cannot run here; write a child traversal instead";
pub(crate) const NOT_PLAIN: &str = "expected a plain value, found a traversal, a predicate, a strategy or a class";

/// A Java class without its package.
pub(crate) fn simple_name(class: &str) -> SmolStr {
    class.rsplit('.').next().unwrap_or_default().into()
}

/// `withoutStrategies` takes classes, and so does the Java driver's `P.typeOf`.
pub(crate) fn class(class: &str) -> Arg {
    let name = simple_name(class);
    if name.ends_with("Strategy") { Strategy::new(name).into() } else { name.into() }
}

pub(crate) fn instruction(name: &str, mut args: Vec<Arg>) -> Instruction {
    // Java sends the cardinality's name here, and Python the constant.
    if let [Arg::Value(first), _] = args.as_mut_slice()
        && let Value::Token(token @ Token::Cardinality(_)) = *first
        && name == "CardinalityValueTraversal"
    {
        *first = token.name().into();
    }
    Instruction { name: name.into(), args }
}
