//! `SELECT`: reads a table in key order where that serves, and shuffles whatever was not asked to be ordered.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::iter::zip;

use super::expr::{Field, Scope, Term};
use super::ranges::key_ranges;
use super::{Execution, Relation};
use crate::failure::{Result, failure, require};
use crate::limits;
use crate::store::{Key, KeyRange, Mode, Scan};
use crate::value::{Primitive, Row, Type, Value, row_size};
use crate::yql::{Comparison, Expr, Item, Join, Select, Source};

/// Which rows are wanted, in what order.
pub(super) struct Demand {
    filter: Term,
    /// Each term, and whether it descends.
    order: Vec<(Term, bool)>,
    limit: usize,
}

impl Demand {
    pub fn all(filter: Term) -> Self {
        Self { filter, order: Vec::new(), limit: usize::MAX }
    }
}

impl Execution<'_> {
    pub(super) fn select(&mut self, select: &Select) -> Result<Relation> {
        // A table read on its own is left for later, when its filter, order and limit are known.
        let (mut source, table) = match (&select.source, &select.join) {
            (Source::Table { path, view: None }, None) => {
                let fields = Field::of_table(&self.database.catalog.table(path)?.definition);
                (Relation { fields, rows: Vec::new() }, Some(path))
            }
            (source, _) => (self.materialize(source)?, None),
        };
        source.fields.iter_mut().for_each(|field| field.alias.clone_from(&select.alias));
        if let Some(join) = &select.join {
            require!(select.alias.is_some(), GenericError, "both sides of a JOIN need an alias");
            source = self.join(source, join)?;
        }
        let scope = Scope { fields: &source.fields, parameters: self.parameters };
        let (terms, fields) = projection(select, &scope)?;
        let demand = Demand {
            filter: scope.filter(select.filter.as_ref())?,
            order: ordering(select, &scope, &terms, &fields)?,
            limit: select.limit.as_ref().map_or(Ok(usize::MAX), |limit| self.limit(limit))?,
        };
        let rows = match table {
            Some(path) => self.read(path, &demand)?,
            None => self.arrange(source.rows.into_iter().filter(|row| demand.filter.holds(row)).collect(), &demand),
        };
        let rows: Vec<Row> = rows.iter().map(|row| terms.iter().map(|term| term.value(row)).collect()).collect();
        for row in &rows {
            check_row_size(row)?;
        }
        Ok(Relation { fields, rows })
    }

    pub(super) fn read(&mut self, path: &str, demand: &Demand) -> Result<Vec<Row>> {
        let table = self.database.catalog.table(path)?;
        let key = &table.definition.key;
        let extracted = key_ranges(&demand.filter, key);
        let mut ranges = extracted.ranges;
        self.full_scans += u64::from(ranges == [KeyRange::all()]);
        let descending = demand.order.first().is_some_and(|(_, descending)| *descending);
        let follows = |columns: &[usize]| {
            let agrees = |((term, way), column): (&(Term, bool), &usize)| {
                *way == descending && matches!(term, Term::Column(position) if position == column)
            };
            demand.order.len() <= columns.len() && zip(&demand.order, columns).all(agrees)
        };
        let stops_early = (0..=extracted.fixed_columns).any(|skipped| follows(&key[skipped..]));
        if demand.order.is_empty() {
            ranges = ranges.iter().flat_map(|range| table.cut_by_shard(range)).map(|(_, piece)| piece).collect();
            self.random.shuffle(&mut ranges);
        } else if descending {
            ranges.reverse();
        }
        let limit = if stops_early { demand.limit } else { usize::MAX };
        let rows =
            self.scan(path, Scan { ranges, reverse: descending, keep: &|row| demand.filter.holds(row), limit })?;
        let sorted = stops_early && !demand.order.is_empty();
        Ok(if sorted { rows } else { self.arrange(rows, demand) })
    }

    /// All rows whose key starts with one of the prefixes.
    pub(super) fn look_up(&mut self, path: &str, prefixes: impl IntoIterator<Item = Key>) -> Result<Vec<Row>> {
        let ranges = KeyRange::normalize(prefixes.into_iter().map(KeyRange::prefix).collect());
        self.scan(path, Scan { ranges, reverse: false, keep: &|_| true, limit: usize::MAX })
    }

    fn scan(&mut self, path: &str, scan: Scan) -> Result<Vec<Row>> {
        self.transaction.scan(self.database, path, scan, &mut self.rows_scanned)
    }

    /// Sorts and cuts. Shuffling first leaves ties, too, in no dependable order.
    fn arrange(&mut self, mut rows: Vec<Row>, demand: &Demand) -> Vec<Row> {
        self.random.shuffle(&mut rows);
        rows.sort_by(|a, b| {
            let mut outcomes = demand.order.iter().map(|(term, descending)| {
                let outcome = term.value(a).cmp(&term.value(b));
                if *descending { outcome.reverse() } else { outcome }
            });
            outcomes.find(|outcome| outcome.is_ne()).unwrap_or(Ordering::Equal)
        });
        rows.truncate(demand.limit);
        rows
    }

    fn materialize(&mut self, source: &Source) -> Result<Relation> {
        match source {
            Source::Nothing => Ok(Relation { fields: Vec::new(), rows: vec![Row::default()] }),
            Source::AsTable(name) => Relation::from_list(&self.parameters[name].0, &self.parameters[name].1),
            Source::Table { path, view } => {
                let definition = &self.database.catalog.table(path)?.definition;
                if let Some(name) = view {
                    let lags = definition.indexes[definition.index_position(name)?].asynchronous;
                    let readable = !lags || self.transaction.mode == Mode::StaleReadOnly;
                    require!(readable, PreconditionFailed, "asynchronous index {name} is readable only in Stale RO");
                }
                let fields = Field::of_table(definition);
                Ok(Relation { fields, rows: self.read(path, &Demand::all(Term::And(Vec::new())))? })
            }
            Source::Selects(members) => {
                let mut union = self.select(&members[0])?;
                for member in &members[1..] {
                    let member = self.select(member)?;
                    append_by_name(&mut union, member)?;
                }
                Ok(union)
            }
        }
    }

    /// A lookup join: `ON` must equate the table's key, or its first columns, with columns of the left side.
    fn join(&mut self, left: Relation, join: &Join) -> Result<Relation> {
        let definition = &self.database.catalog.table(&join.path)?.definition;
        let width = left.fields.len();
        let mut fields = left.fields;
        fields.extend(Field::of_table(definition).into_iter().map(|f| Field { alias: Some(join.alias.clone()), ..f }));
        let on = Scope { fields: &fields, parameters: self.parameters }.condition(&join.on)?;
        let equalities = match &on {
            Term::And(terms) => terms.iter().map(equated_columns).collect(),
            term => equated_columns(term).map(|pair| vec![pair]),
        };
        let equalities =
            equalities.ok_or_else(|| failure!(GenericError, "JOIN ON takes only equalities of columns"))?;
        let partner = |column: &usize| equalities.iter().find(|&&(a, b)| a < width && b == width + column).map(|e| e.0);
        let prefix = Vec::from_iter(definition.key.iter().map_while(partner));
        require!(!prefix.is_empty(), GenericError, "the double joins only on the key of {}", join.path);
        let mut rows = Vec::new();
        for row in left.rows {
            let matches = self.look_up(&join.path, [Key::of(prefix.iter().map(|&position| &row[position]))])?;
            let pairs = matches.iter().map(|found| Row::from_iter(row.iter().chain(found.iter()).cloned()));
            rows.extend(pairs.filter(|pair| on.holds(pair)));
        }
        Ok(Relation { fields, rows })
    }

    fn limit(&self, expr: &Expr) -> Result<usize> {
        let (term, field) = Scope { fields: &[], parameters: self.parameters }.bind(expr)?;
        match term.value(&[]) {
            Value::Number(count) if field.fits(&Type::Primitive(Primitive::Uint64)) => {
                Ok(usize::try_from(count).unwrap_or(usize::MAX))
            }
            _ => Err(failure!(GenericError, "LIMIT takes a Uint64, not {}", field.ty)),
        }
    }
}

pub(super) fn check_row_size(row: &[Value]) -> Result<()> {
    let (size, limit) = (row_size(row), limits::ROW_BYTES);
    require!(size <= limit, PreconditionFailed, "a row has {size} bytes, over the limit of {limit}");
    Ok(())
}

fn projection(select: &Select, scope: &Scope) -> Result<(Vec<Term>, Vec<Field>)> {
    let mut output = Vec::new();
    for item in &select.items {
        match item {
            Item::All(alias) => {
                let mut all = Vec::from_iter(scope.fields.iter().cloned().enumerate());
                all.retain(|(_, field)| alias.is_none() || field.alias == *alias);
                require!(!all.is_empty(), GenericError, "* matches no column");
                // YQL does not keep the order in which columns were declared.
                all.sort_by(|a, b| a.1.name.cmp(&b.1.name));
                output.extend(all.into_iter().map(|(position, field)| (Term::Column(position), field)));
            }
            Item::One(expr, label) => {
                let (term, field) = scope.bind(expr)?;
                let name = match (label, expr) {
                    (Some(label), _) => label.clone(),
                    (_, Expr::Column { alias: Some(alias), name }) if select.join.is_some() => {
                        format!("{alias}.{name}")
                    }
                    (_, Expr::Column { name, .. }) => name.clone(),
                    _ => format!("column{}", output.len()),
                };
                output.push((term, Field { name, ..field }));
            }
        }
    }
    let mut names = HashSet::new();
    for (_, field) in &output {
        require!(names.insert(&field.name), GenericError, "the result has two columns named {}", field.name);
    }
    Ok(output.into_iter().unzip())
}

/// A name in `ORDER BY` means a column of the result if there is one, else a column of the source.
fn ordering(select: &Select, scope: &Scope, terms: &[Term], fields: &[Field]) -> Result<Vec<(Term, bool)>> {
    let mut order = Vec::new();
    for sort in &select.order {
        let is_output = |field: &Field| matches!(&sort.by, Expr::Column { alias: None, name } if *name == field.name);
        let (term, field) = match fields.iter().position(is_output) {
            Some(position) => (terms[position].clone(), fields[position].clone()),
            None => scope.bind(&sort.by)?,
        };
        require!(field.ty.is_ordered(), GenericError, "the double cannot sort by {}", field.ty);
        order.push((term, sort.descending));
    }
    Ok(order)
}

/// `UNION ALL` pairs columns by name.
fn append_by_name(union: &mut Relation, member: Relation) -> Result<()> {
    let mismatch = || failure!(GenericError, "the double needs the same columns and types throughout a UNION ALL");
    let mut positions = Vec::new();
    for field in &mut union.fields {
        let same = |other: &Field| other.name == field.name && other.ty.required() == field.ty.required();
        let position = member.fields.iter().position(same).ok_or_else(mismatch)?;
        if member.fields[position].ty.is_nullable() {
            field.ty = field.ty.clone().optional();
        }
        field.literal = None;
        positions.push(position);
    }
    if positions.len() != member.fields.len() {
        return Err(mismatch());
    }
    union.rows.extend(member.rows.iter().map(|row| positions.iter().map(|&position| row[position].clone()).collect()));
    Ok(())
}

/// The two positions in `a = b`, the lower first.
fn equated_columns(term: &Term) -> Option<(usize, usize)> {
    match term {
        Term::Compare(Comparison::EQUAL, left, right) => match (&**left, &**right) {
            (&Term::Column(a), &Term::Column(b)) => Some((a.min(b), a.max(b))),
            _ => None,
        },
        _ => None,
    }
}
