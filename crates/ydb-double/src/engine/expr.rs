//! Checks the names and types of expressions, and evaluates them with SQL's three-valued logic.

use std::cmp::Ordering;
use std::iter::zip;

use super::Parameters;
use crate::failure::{Result, failure, require};
use crate::limits;
use crate::store::Definition;
use crate::value::{Type, Value};
use crate::yql::{Comparison, Expr};

/// A column of a relation, or the type of an expression.
#[derive(Clone)]
pub struct Field {
    /// The alias of the source that it comes from.
    pub alias: Option<String>,
    pub name: String,
    pub ty: Type,
    /// A literal, unlike a parameter, adapts to any type that can hold it.
    pub literal: Option<Value>,
}

impl Field {
    pub fn new(name: &str, ty: Type) -> Self {
        Self { alias: None, name: name.to_owned(), ty, literal: None }
    }

    pub fn of_table(definition: &Definition) -> Vec<Self> {
        definition.columns.iter().map(|column| Self::new(&column.name, column.ty.clone())).collect()
    }

    /// Whether its values can be stored as `target`.
    pub fn fits(&self, target: &Type) -> bool {
        self.ty == *target
            || self.ty == *target.required()
            || self.literal.as_ref().is_some_and(|literal| self.ty != Type::BOOL && target.holds_literal(literal))
    }

    fn check_comparable(&self, other: &Field) -> Result<()> {
        let meets = |a: &Field, b: &Field| b.ty.is_ordered() && a.fits(&b.ty.clone().optional());
        require!(
            meets(self, other) || meets(other, self),
            GenericError,
            "cannot compare {} with {}",
            self.ty,
            other.ty
        );
        Ok(())
    }
}

/// An expression with its columns resolved to positions and its parameters to values.
#[derive(Clone)]
pub enum Term {
    Constant(Value),
    Column(usize),
    Compare(Comparison, Box<Term>, Box<Term>),
    /// Whether the terms, as a tuple, are among the tuples, which are sorted and hold no NULL.
    In(Vec<Term>, Vec<Vec<Value>>),
    IsNull(Box<Term>),
    Not(Box<Term>),
    And(Vec<Term>),
    Or(Vec<Term>),
}

impl Term {
    pub fn holds(&self, row: &[Value]) -> bool {
        self.truth(row) == Some(true)
    }

    pub fn value(&self, row: &[Value]) -> Value {
        match self {
            Term::Constant(value) => value.clone(),
            Term::Column(position) => row[*position].clone(),
            _ => self.truth(row).map_or(Value::Null, Value::bool),
        }
    }

    fn truth(&self, row: &[Value]) -> Option<bool> {
        let known = |term: &Term| Some(term.value(row)).filter(|value| !matches!(value, Value::Null));
        match self {
            Term::Constant(_) | Term::Column(_) => Some(known(self)? == Value::bool(true)),
            Term::Compare(comparison, left, right) => Some(match known(left)?.cmp(&known(right)?) {
                Ordering::Less => comparison.less,
                Ordering::Equal => comparison.equal,
                Ordering::Greater => comparison.greater,
            }),
            Term::In(terms, tuples) => {
                Some(tuples.binary_search(&terms.iter().map(known).collect::<Option<_>>()?).is_ok())
            }
            Term::IsNull(term) => Some(known(term).is_none()),
            Term::Not(term) => term.truth(row).map(|truth| !truth),
            Term::And(terms) | Term::Or(terms) => {
                let decisive = matches!(self, Term::Or(_));
                let mut result = Some(!decisive);
                for term in terms {
                    match term.truth(row) {
                        Some(truth) if truth == decisive => return Some(decisive),
                        Some(_) => {}
                        None => result = None,
                    }
                }
                result
            }
        }
    }
}

/// What names mean inside one statement.
pub struct Scope<'a> {
    pub fields: &'a [Field],
    pub parameters: &'a Parameters,
}

impl Scope<'_> {
    pub fn bind(&self, expr: &Expr) -> Result<(Term, Field)> {
        let condition = match expr {
            Expr::Literal(value, ty) => {
                let field = Field { literal: Some(value.clone()), ..Field::new("", ty.clone()) };
                return Ok((Term::Constant(value.clone()), field));
            }
            Expr::Parameter(name) => {
                let (value, ty) = &self.parameters[name];
                return Ok((Term::Constant(value.clone()), Field::new("", ty.clone())));
            }
            Expr::Column { alias, name } => {
                let position = self.position(alias, name)?;
                return Ok((Term::Column(position), self.fields[position].clone()));
            }
            Expr::Tuple(_) => {
                return Err(failure!(GenericError, "the double takes a tuple only in a comparison or IN"));
            }
            Expr::Compare(comparison, left, right) => self.compare(*comparison, members(left), members(right))?,
            Expr::In(left, list) => self.membership(members(left), list)?,
            Expr::IsNull(inner) => Term::IsNull(Box::new(self.bind(inner)?.0)),
            Expr::Not(inner) => Term::Not(Box::new(self.condition(inner)?)),
            Expr::And(parts) => Term::And(parts.iter().map(|part| self.condition(part)).collect::<Result<_>>()?),
            Expr::Or(parts) => Term::Or(parts.iter().map(|part| self.condition(part)).collect::<Result<_>>()?),
        };
        let ty = if self.may_be_null(&condition) { Type::BOOL.optional() } else { Type::BOOL };
        Ok((condition, Field::new("", ty)))
    }

    pub fn condition(&self, expr: &Expr) -> Result<Term> {
        let (term, field) = self.bind(expr)?;
        require!(*field.ty.required() == Type::BOOL, GenericError, "a condition must be Bool, not {}", field.ty);
        Ok(term)
    }

    /// The condition of a `WHERE`; without one, every row passes.
    pub fn filter(&self, expr: Option<&Expr>) -> Result<Term> {
        expr.map_or(Ok(Term::And(Vec::new())), |expr| self.condition(expr))
    }

    fn position(&self, alias: &Option<String>, name: &str) -> Result<usize> {
        let named = |field: &Field| field.name == name && (alias.is_none() || field.alias == *alias);
        let position = self.fields.iter().position(named).ok_or_else(|| failure!(GenericError, "no column {name}"))?;
        require!(!self.fields[position + 1..].iter().any(named), GenericError, "column {name} is ambiguous");
        Ok(position)
    }

    /// Tuples compare by their first unequal member: `(a, b) > (x, y)` is `a > x OR (a = x AND b > y)`.
    fn compare(&self, comparison: Comparison, left: &[Expr], right: &[Expr]) -> Result<Term> {
        require!(left.len() == right.len(), GenericError, "cannot compare tuples of different lengths");
        require!(left.len() <= limits::KEY_COLUMNS, GenericError, "the double takes no tuple longer than a key");
        let mut result = None;
        for (left, right) in zip(left, right).rev() {
            let ((left, left_field), (right, right_field)) = (self.bind(left)?, self.bind(right)?);
            left_field.check_comparable(&right_field)?;
            let plain = |term: &Term| matches!(term, Term::Column(_) | Term::Constant(_));
            require!(plain(&left) && plain(&right), GenericError, "the double cannot compare conditions");
            let member = |comparison| Term::Compare(comparison, Box::new(left.clone()), Box::new(right.clone()));
            result = Some(match result {
                None => member(comparison),
                Some(rest) => {
                    let tie = Term::And(vec![member(Comparison::EQUAL), rest]);
                    Term::Or(vec![member(Comparison { equal: false, ..comparison }), tie])
                }
            });
        }
        Ok(result.unwrap_or(Term::And(Vec::new())))
    }

    fn membership(&self, left: &[Expr], name: &str) -> Result<Term> {
        let (list, ty) = &self.parameters[name];
        let Type::List(item) = ty else { return Err(failure!(GenericError, "IN needs a list, but {name} is {ty}")) };
        let (count, limit) = (list.items().len(), limits::KEY_RANGES);
        require!(
            count <= limit,
            PreconditionFailed,
            "{name} has {count} items; over {limit}, YDB scans the whole table"
        );
        let (types, mut tuples) = match &**item {
            Type::Tuple(types) => (&types[..], Vec::from_iter(list.items().iter().map(|item| item.items().to_vec()))),
            single => (std::slice::from_ref(single), list.items().iter().map(|item| vec![item.clone()]).collect()),
        };
        require!(types.len() == left.len(), GenericError, "the left side of IN does not match {ty}");
        let mut terms = Vec::new();
        for (expr, ty) in zip(left, types) {
            let (term, field) = self.bind(expr)?;
            field.check_comparable(&Field::new("", ty.clone()))?;
            terms.push(term);
        }
        tuples.retain(|tuple| !tuple.contains(&Value::Null));
        tuples.sort_unstable();
        tuples.dedup();
        Ok(Term::In(terms, tuples))
    }

    fn may_be_null(&self, term: &Term) -> bool {
        match term {
            Term::Constant(value) => *value == Value::Null,
            Term::Column(position) => self.fields[*position].ty.is_nullable(),
            Term::Compare(_, left, right) => self.may_be_null(left) || self.may_be_null(right),
            Term::IsNull(_) => false,
            Term::Not(term) => self.may_be_null(term),
            Term::In(terms, _) | Term::And(terms) | Term::Or(terms) => terms.iter().any(|term| self.may_be_null(term)),
        }
    }
}

/// The members of a tuple; anything else is a tuple of one.
fn members(expr: &Expr) -> &[Expr] {
    match expr {
        Expr::Tuple(members) => members,
        single => std::slice::from_ref(single),
    }
}
