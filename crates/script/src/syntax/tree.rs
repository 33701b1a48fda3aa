//! A parsed script. Each `at` is a byte offset into its text.

use yanus_graph_codec::Value;

pub(crate) struct Statement<'a> {
    pub at: usize,
    pub kind: StatementKind<'a>,
}

pub(crate) enum StatementKind<'a> {
    Expression(Expression<'a>),
    /// `declared` is `def` or a type.
    Assignment {
        declared: Option<&'a str>,
        name: &'a str,
        value: Expression<'a>,
    },
    If {
        branches: Vec<(Expression<'a>, Vec<Statement<'a>>)>,
        otherwise: Vec<Statement<'a>>,
    },
    For {
        items: Expression<'a>,
        body: Closure<'a>,
    },
    Return(Expression<'a>),
}

pub(crate) struct Expression<'a> {
    pub at: usize,
    pub kind: ExpressionKind<'a>,
}

pub(crate) enum ExpressionKind<'a> {
    Literal(Value),
    Name(&'a str),
    /// A class that was written with its package or with `[]`.
    Class(String),
    List(Vec<Expression<'a>>),
    Map(Vec<(Expression<'a>, Expression<'a>)>),
    /// A call with nothing before it, or after `new`.
    Function(Call<'a>),
    Chain(Box<Expression<'a>>, Vec<Link<'a>>),
    Not(Box<Expression<'a>>),
    /// Operators of one precedence, applied from the left.
    Operations(Box<Expression<'a>>, Vec<(Operator, Expression<'a>)>),
    /// `test ? then : otherwise`.
    Choice(Box<[Expression<'a>; 3]>),
}

pub(crate) struct Link<'a> {
    pub at: usize,
    /// Written `?.`, so that null gives null.
    pub is_safe: bool,
    pub kind: LinkKind<'a>,
}

pub(crate) enum LinkKind<'a> {
    Field(&'a str),
    Call(Call<'a>),
    CallWithClosure(&'a str, Closure<'a>),
    Index(Expression<'a>),
}

pub(crate) struct Call<'a> {
    pub name: &'a str,
    /// Named arguments come first, as one map.
    pub args: Vec<Expression<'a>>,
}

pub(crate) struct Closure<'a> {
    pub parameters: Vec<&'a str>,
    pub body: Vec<Statement<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Elvis,
    Or,
    And,
    Equal,
    Unequal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Range,
    RangeBelow,
    Add,
    Subtract,
    Multiply,
}
