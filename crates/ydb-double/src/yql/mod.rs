//! The part of YQL that the double accepts: its syntax tree, and the way there from text.

mod lexer;
mod parser;
mod queries;
mod schema;

use std::time::Duration;

pub use parser::parse;

use crate::value::{Type, Value};

/// One query text. It holds data statements or schema statements, never both.
#[derive(Default)]
pub struct Script {
    pub declarations: Vec<(String, Type)>,
    pub data: Vec<Statement>,
    pub schema: Vec<SchemaStatement>,
}

impl Script {
    pub fn writes(&self) -> bool {
        self.data.iter().any(|statement| !matches!(statement, Statement::Select(_)))
    }
}

pub enum Statement {
    Select(Box<Select>),
    Write { verb: Verb, table: String, input: Input },
    DeleteWhere { table: String, filter: Option<Expr> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Upsert,
    Insert,
    Delete,
}

pub enum Input {
    Values {
        columns: Vec<String>,
        rows: Vec<Vec<Expr>>,
    },
    /// Listed columns rename those of the `SELECT` by position.
    Select {
        columns: Option<Vec<String>>,
        select: Box<Select>,
    },
}

pub struct Select {
    pub items: Vec<Item>,
    pub source: Source,
    pub alias: Option<String>,
    pub join: Option<Join>,
    pub filter: Option<Expr>,
    pub order: Vec<Sort>,
    pub limit: Option<Expr>,
}

pub enum Item {
    /// `*` or `alias.*`.
    All(Option<String>),
    One(Expr, Option<String>),
}

pub enum Source {
    /// A `SELECT` without `FROM`: one empty row.
    Nothing,
    Table {
        path: String,
        view: Option<String>,
    },
    AsTable(String),
    /// One sub-select, or several joined by `UNION ALL`.
    Selects(Vec<Select>),
}

pub struct Join {
    pub path: String,
    pub alias: String,
    pub on: Expr,
}

pub struct Sort {
    pub by: Expr,
    pub descending: bool,
}

pub enum Expr {
    Literal(Value, Type),
    Parameter(String),
    Column { alias: Option<String>, name: String },
    Tuple(Vec<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    In(Box<Expr>, String),
    IsNull(Box<Expr>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
}

/// A comparison operator, as the outcomes that satisfy it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Comparison {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl Comparison {
    pub const EQUAL: Self = Self { less: false, equal: true, greater: false };

    /// The operator that holds with the sides swapped.
    pub fn mirrored(self) -> Self {
        Self { less: self.greater, greater: self.less, ..self }
    }
}

pub struct SchemaStatement {
    pub path: String,
    pub action: SchemaAction,
}

pub enum SchemaAction {
    Create { if_absent: bool, columns: Vec<Column>, key: Vec<String>, settings: Vec<Setting> },
    Drop { if_present: bool },
    AddColumn(Column),
    AddIndex(Index),
    DropIndex(String),
    RenameIndex { from: String, to: String },
    Set(Vec<Setting>),
    ResetTtl,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    /// `Optional` unless declared `NOT NULL`.
    pub ty: Type,
    pub default: Value,
}

#[derive(Clone)]
pub struct Index {
    pub name: String,
    pub unique: bool,
    pub asynchronous: bool,
    pub columns: Vec<String>,
    pub cover: Vec<String>,
}

pub enum Setting {
    SplitBySize(bool),
    SplitByLoad(bool),
    PartitionSizeMb(u64),
    MinPartitions(u64),
    MaxPartitions(u64),
    UniformPartitions(u64),
    PartitionAtKeys(Vec<Vec<Value>>),
    ReadReplicas(u64),
    Ttl { after: Duration, column: String, unit: Option<Duration> },
}
