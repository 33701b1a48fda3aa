//! A traversal as a list of named calls: the one form that text, drivers and the builder all produce.

use smol_str::SmolStr;
use yanus_graph_codec::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bytecode {
    /// Calls that configure `g`, such as `withSack`.
    pub sources: Vec<Instruction>,
    /// Steps and their modulators, in the order written.
    pub steps: Vec<Instruction>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub name: SmolStr,
    pub args: Vec<Arg>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Arg {
    /// Enum constants and collections of plain values too. Parameters and bindings are already replaced.
    Value(Value),
    Traversal(Bytecode),
    Predicate(Predicate),
    Strategy(Strategy),
    /// A map with a value that is not plain, such as a predicate. `Cardinality.single(x)` and its kin are the
    /// traversal whose only source is `CardinalityValueTraversal(name, x)`, as drivers send them.
    Map(Vec<(Value, Arg)>),
}

/// A `P` or a `TextP`.
///
/// `and`, `or` and `not` hold predicates. `within` and `without` hold their items one by one, and the ranges their
/// two bounds. Every other predicate holds exactly one value, which may be a collection.
#[derive(Clone, Debug, PartialEq)]
pub struct Predicate {
    pub name: SmolStr,
    pub args: Vec<Arg>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Strategy {
    /// The class name without its package, such as `ReadOnlyStrategy`.
    pub name: SmolStr,
    pub settings: Vec<(SmolStr, Arg)>,
}
