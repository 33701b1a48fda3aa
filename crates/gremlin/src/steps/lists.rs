//! Steps on whole collections: the set operations, `conjoin`, `reverse`, `index`, and `all`, `any` and `none`.

use std::borrow::Cow;

use foldhash::HashSet;
use yanus_gremlin_lang::Arg;

use super::collections::{items, iterable};
use super::formula::Formula;
use super::prelude::*;
use crate::exec::replace_values;
use crate::predicate::Predicate;

/// A list of two, with its place in another list.
const PAIR_BYTES: usize = 5 * size_of::<Value>();
const INDEXER_OPTION: &str = "~tinkerpop.index.indexer";

type Operation = fn(&[Value], &[Value], &mut Held) -> Result<Value>;

/// A step that makes one collection of the traverser's and its argument.
pub(crate) fn binary(call: Call<'_>, compiler: &mut Compiler) -> Result<Formula> {
    let [argument] = call.args else { return Err(call.takes("a collection or a traversal")) };
    let operation: Operation = match call.name {
        "combine" => |a, b, _| Ok([a, b].concat().into()),
        "difference" => |a, b, _| Ok(Value::set(among(a, b, false))),
        "disjunct" => |a, b, _| Ok(Value::set(among(a, b, false).chain(among(b, a, false)))),
        "intersect" => |a, b, _| Ok(Value::set(among(a, b, true))),
        "product" => |a, b, held| {
            held.add(a.len().saturating_mul(b.len()).saturating_mul(PAIR_BYTES))?;
            Ok(Value::list(a.iter().flat_map(|first| b.iter().map(move |second| Value::list([first, second])))))
        },
        _ => |a, b, _| Ok(Value::set(a.iter().chain(b))),
    };
    let (name, is_traversal) = (SmolStr::from(call.name), matches!(argument, Arg::Traversal(_)));
    let formula = Formula::new(move |value, operands, held| {
        if let ("merge", Some(map)) = (name.as_str(), value.as_map()) {
            let found = operands[0].type_name();
            let other = operands[0].as_map().ok_or_else(|| {
                let fault = format!("merge step expected provided argument to evaluate to a Map, encountered {found}");
                GremlinError::Evaluation(fault)
            })?;
            held.add((map.len() + other.len()).saturating_mul(PAIR_BYTES))?;
            return Ok(Value::map(map.iter().chain(other)));
        }
        let (own, other) = (incoming(&name, value)?, given(&name, &operands[0], is_traversal)?);
        held.add(size_of_val(&*own) + size_of_val(&*other))?;
        operation(&own, &other, held)
    });
    formula.nesting().with_operands(call, compiler)
}

/// The items that are, or are not, among the others.
fn among<'a>(items: &'a [Value], others: &'a [Value], wanted: bool) -> impl Iterator<Item = &'a Value> {
    let others: HashSet<&Value> = others.iter().collect();
    items.iter().filter(move |item| others.contains(item) == wanted)
}

fn incoming<'a>(step: &str, value: &'a Value) -> Result<Cow<'a, [Value]>> {
    iterable(value).ok_or_else(|| {
        GremlinError::Evaluation(match value.type_name() {
            _ if value.is_null() => format!("Incoming traverser for {step} step can't be null."),
            found => format!(
                "{step} step can only take an array or an Iterable type for incoming traversers, encountered {found}"
            ),
        })
    })
}

fn given<'a>(step: &str, value: &'a Value, by_traversal: bool) -> Result<Cow<'a, [Value]>> {
    iterable(value).ok_or_else(|| {
        let (found, must) = (value.type_name(), "must yield an iterable type");
        GremlinError::Evaluation(match (value, by_traversal) {
            (Value::Null, true) => format!("Provided traversal argument for {step} step {must}, not null"),
            (_, true) => format!("Provided traversal argument for {step} step {must}, encountered {found}"),
            (Value::Null, false) => format!("Argument provided for {step} step can't be null."),
            (Value::Map(_), false) if step == "merge" => {
                format!("{step} step type mismatch: expected argument to be Iterable but got Map")
            }
            _ => format!("{step} step can only take an array or an Iterable as an argument, encountered {found}"),
        })
    })
}

/// Nulls are left out, and nothing but nulls gives null.
pub(crate) fn conjoin(call: Call<'_>) -> Result<Formula> {
    let [Arg::Value(Value::String(delimiter))] = call.args else {
        return Err(call.takes("a delimiter, which can't be null"));
    };
    let delimiter = delimiter.clone();
    let formula = Formula::new(move |value, _, held| {
        let (items, mut joined) = (incoming("conjoin", value)?, String::new());
        for item in items.iter().filter(|item| !item.is_null()) {
            held.append(&mut joined, format_args!("{item}{delimiter}"))?;
        }
        Ok(if joined.is_empty() && !items.is_empty() {
            Value::Null
        } else {
            joined.strip_suffix(delimiter.as_str()).unwrap_or_default().into()
        })
    });
    Ok(formula.showing_elements())
}

pub(crate) fn reverse() -> Formula {
    Formula::new(|value, _, held| match (value, iterable(value)) {
        (Value::String(text), _) => held.add(text.len()).map(|()| text.chars().rev().collect::<String>().into()),
        (_, Some(items)) => held.add(size_of_val(&*items)).map(|()| Value::list(items.iter().rev())),
        (other, None) => Ok(other.clone()),
    })
}

/// Pairs each item with its position: as a list of pairs, or as a map from position to item.
#[derive(Default)]
pub(crate) struct Index {
    as_map: bool,
}

impl Step for Index {
    transform!(Traits::PER_TRAVERSER | Traits::NESTS);

    fn modulate(&mut self, call: Call<'_>, _: &mut Compiler) -> Result<()> {
        match (call.name, call.values()?.as_slice()) {
            ("with", [option, choice]) if option.as_str() == Some(INDEXER_OPTION) => {
                let choice = choice.as_i64().filter(|choice| (0..=1).contains(choice));
                self.as_map = choice.ok_or_else(|| call.takes("WithOptions.list or WithOptions.map as indexer"))? == 1;
                Ok(())
            }
            _ => Err(call.misplaced()),
        }
    }
}

#[async_trait]
impl Transform for Index {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let mut held = run.budget.hold();
        let indexed = |row: &Traverser| {
            let items = items(&row.value);
            held.add(items.len() * PAIR_BYTES)?;
            let pairs = (0..).map(Value::Int).zip(items.iter().cloned());
            Ok(Some(if self.as_map {
                Value::map(pairs)
            } else {
                Value::list(pairs.map(|(position, item)| Value::list([item, position])))
            }))
        };
        let values: Vec<_> = batch.iter().map(indexed).collect::<Result<_>>()?;
        replace_values(batch, values, run.paths);
        Ok(())
    }
}

/// `all`, `any` and `none`. What is not a collection passes none of them.
pub(crate) struct Quantifier {
    sought: Predicate,
    /// Whether a collection passes by having such an item, or by lacking one.
    has_one: bool,
}

impl Quantifier {
    pub(crate) fn compile(call: Call<'_>) -> Result<Self> {
        let [predicate @ Arg::Predicate(_)] = call.args else { return Err(call.takes("a predicate")) };
        let predicate = call.predicate(predicate)?;
        let sought = if call.name == "all" { predicate.negated() } else { predicate };
        Ok(Self { sought, has_one: call.name == "any" })
    }
}

impl Step for Quantifier {
    transform!(Traits::FILTER);
}

#[async_trait]
impl Transform for Quantifier {
    async fn apply(&self, _: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let passes = |items: Cow<'_, [Value]>| items.iter().any(|item| self.sought.test(item)) == self.has_one;
        batch.retain(|row| iterable(&row.value).is_some_and(passes));
        Ok(())
    }
}
