//! Runs parsed YQL against the store. Names and types are checked before a statement touches any row.

mod expr;
mod ranges;
mod schema;
mod select;
mod write;

use std::collections::HashMap;

pub use expr::Field;
pub use schema::change_schema;

use crate::failure::{Result, failure, require};
use crate::store::{Database, Mode, Transaction};
use crate::value::{Row, Type, Value};
use crate::yql::{Script, Statement};

pub type Parameters = HashMap<String, (Value, Type)>;

/// Rows with named, typed columns: the input or the result of a statement.
pub struct Relation {
    pub fields: Vec<Field>,
    pub rows: Vec<Row>,
}

impl Relation {
    /// Reads a list of structs as rows.
    pub fn from_list(value: &Value, ty: &Type) -> Result<Self> {
        if let Type::List(item) = ty
            && let Type::Struct(members) = &**item
        {
            let fields = members.iter().map(|(name, ty)| Field::new(name, ty.clone())).collect();
            let rows = value.items().iter().filter_map(|item| match item {
                Value::Items(row) => Some(row.clone()),
                _ => None,
            });
            return Ok(Self { fields, rows: rows.collect() });
        }
        Err(failure!(GenericError, "expected a list of structs, not {ty}"))
    }
}

/// One call's work inside a transaction.
pub struct Execution<'a> {
    pub database: &'a mut Database,
    pub transaction: &'a mut Transaction,
    pub parameters: &'a Parameters,
    /// Decides the order of rows that were not asked to have one.
    pub random: &'a mut fastrand::Rng,
    pub rows_scanned: u64,
    pub full_scans: u64,
}

impl Execution<'_> {
    /// Runs the data statements, and returns one result for each `SELECT`.
    pub fn run(&mut self, script: &Script) -> Result<Vec<Relation>> {
        for (name, declared) in &script.declarations {
            let (_, given) =
                self.parameters.get(name).ok_or_else(|| failure!(BadRequest, "missing value for {name}"))?;
            require!(given == declared, BadRequest, "parameter {name} is declared as {declared} but given as {given}");
        }
        let mode = self.transaction.mode;
        let may_write = matches!(mode, Mode::Serializable | Mode::SnapshotReadWrite);
        require!(may_write || !script.writes(), GenericError, "a {mode:?} transaction cannot write");
        let mut results = Vec::new();
        for statement in &script.data {
            match statement {
                Statement::Select(select) => results.push(self.select(select)?),
                Statement::Write { verb, table, input } => self.write_input(*verb, table, input)?,
                Statement::DeleteWhere { table, filter } => self.delete_where(table, filter.as_ref())?,
            }
        }
        Ok(results)
    }
}
