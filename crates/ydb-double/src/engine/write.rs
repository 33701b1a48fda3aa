//! `UPSERT`, `INSERT` and `DELETE`, and the calls that name rows by their keys.

use std::collections::BTreeSet;
use std::iter::zip;

use super::expr::{Field, Scope};
use super::select::{Demand, check_row_size};
use super::{Execution, Relation};
use crate::failure::{Result, failure, require};
use crate::limits;
use crate::store::{Change, Definition, Key};
use crate::value::{Row, Value};
use crate::yql::{Expr, Input, Verb};

impl Execution<'_> {
    pub(super) fn write_input(&mut self, verb: Verb, path: &str, input: &Input) -> Result<()> {
        match input {
            Input::Select { columns, select } => {
                let mut input = self.select(select)?;
                if let Some(names) = columns {
                    rename(&mut input.fields, names)?;
                }
                self.write(verb, path, input)
            }
            Input::Values { columns, rows } => rows.iter().try_for_each(|row| {
                let scope = Scope { fields: &[], parameters: self.parameters };
                let (terms, mut fields): (Vec<_>, Vec<_>) = row.iter().map(|e| scope.bind(e)).collect::<Result<_>>()?;
                rename(&mut fields, columns)?;
                let row: Row = terms.iter().map(|term| term.value(&[])).collect();
                check_row_size(&row)?;
                self.write(verb, path, Relation { fields, rows: vec![row] })
            }),
        }
    }

    pub(super) fn delete_where(&mut self, path: &str, filter: Option<&Expr>) -> Result<()> {
        let fields = Field::of_table(&self.database.catalog.table(path)?.definition);
        let filter = Scope { fields: &fields, parameters: self.parameters }.filter(filter)?;
        let rows = self.read(path, &Demand::all(filter))?;
        self.write(Verb::Delete, path, Relation { fields, rows })
    }

    /// Only an `INSERT` reads: it must find that its keys are free, and so it locks them.
    pub fn write(&mut self, verb: Verb, path: &str, input: Relation) -> Result<()> {
        let definition = &self.database.catalog.table(path)?.definition;
        let layout = Layout::new(definition, &input.fields)?;
        if verb != Verb::Delete {
            for (column, source) in zip(&definition.columns, &layout.sources) {
                let filled = source.is_some() || column.ty.is_nullable() || column.default != Value::Null;
                require!(filled, BadRequest, "NOT NULL column {} is missing from the input", column.name);
            }
        }
        let mut changes = Vec::with_capacity(input.rows.len());
        for row in &input.rows {
            changes.push((layout.key(row)?, if verb == Verb::Delete { Change::Delete } else { layout.put(row)? }));
        }
        if verb == Verb::Insert {
            let keys = BTreeSet::from_iter(changes.iter().map(|(key, _)| key.clone()));
            let free = keys.len() == changes.len() && self.look_up(path, keys)?.is_empty();
            require!(free, PreconditionFailed, "Conflict with existing key in {path}");
        }
        self.transaction.write(self.database, path, changes)
    }

    /// The rows with these full keys, in no order. No listed columns means all.
    pub fn read_rows(&mut self, path: &str, keys: &Relation, columns: &[String]) -> Result<Relation> {
        let definition = &self.database.catalog.table(path)?.definition;
        let layout = Layout::new(definition, &keys.fields)?;
        require!(keys.fields.len() == layout.key.len(), BadRequest, "keys must hold only key columns");
        let all = Field::of_table(definition);
        let positions = match columns {
            [] => (0..all.len()).collect(),
            _ => columns.iter().map(|name| definition.position(name)).collect::<Result<Vec<_>>>()?,
        };
        let mut rows = self.look_up(path, keys.rows.iter().map(|row| layout.key(row)).collect::<Result<Vec<_>>>()?)?;
        self.random.shuffle(&mut rows);
        Ok(Relation {
            fields: positions.iter().map(|&position| all[position].clone()).collect(),
            rows: rows.iter().map(|row| positions.iter().map(|&position| row[position].clone()).collect()).collect(),
        })
    }
}

/// Where a table's columns are found in input rows.
struct Layout {
    sources: Vec<Option<usize>>,
    key: Vec<usize>,
}

impl Layout {
    fn new(definition: &Definition, fields: &[Field]) -> Result<Self> {
        let mut sources = vec![None; definition.columns.len()];
        for (source, field) in fields.iter().enumerate() {
            let (name, position) = (&field.name, definition.position(&field.name)?);
            let ty = &definition.columns[position].ty;
            require!(field.fits(ty), GenericError, "cannot store {} in column {name} of type {ty}", field.ty);
            require!(sources[position].replace(source).is_none(), GenericError, "column {name} is given twice");
        }
        let key = definition.key.iter().map(|&position| {
            let name = &definition.columns[position].name;
            sources[position].ok_or_else(|| failure!(PreconditionFailed, "key column {name} is missing from the input"))
        });
        Ok(Self { key: key.collect::<Result<_>>()?, sources })
    }

    fn key(&self, row: &[Value]) -> Result<Key> {
        let values = || self.key.iter().map(|&source| &row[source]);
        let (size, limit) = (values().map(Value::size).sum::<usize>(), limits::KEY_BYTES);
        require!(size <= limit, GenericError, "a key has {size} bytes, over the limit of {limit}");
        Ok(Key::of(values()))
    }

    fn put(&self, row: &[Value]) -> Result<Change> {
        let (size, limit) = (row.iter().map(Value::size).max().unwrap_or(0), limits::VALUE_BYTES);
        require!(size <= limit, GenericError, "a value has {size} bytes, over the limit of {limit}");
        let cells = self.sources.iter().map(|source| source.map(|source| row[source].clone())).collect();
        Ok(Change::Put { cells, after_delete: false })
    }
}

fn rename(fields: &mut [Field], names: &[String]) -> Result<()> {
    require!(fields.len() == names.len(), GenericError, "{} values for {} columns", fields.len(), names.len());
    zip(fields, names).for_each(|(field, name)| field.name.clone_from(name));
    Ok(())
}
