//! Steps on strings. Lengths and positions count UTF-16 units, as in Java.

use yanus_gremlin_lang::Arg;

use super::collections::iterable;
use super::formula::Formula;
use super::prelude::*;

/// A step that does the same to one string or, with `Scope.local`, to each in a collection. Null stays null.
pub(crate) fn on_strings(call: Call<'_>) -> Result<Formula> {
    let (local, call) = call.local();
    let each = Each { name: call.name.into(), local };
    let text = |arg: &Arg| if matches!(arg, Arg::Value(Value::Null)) { Ok(None) } else { call.string(arg).map(Some) };
    let plain = |each: Each, change: fn(&str) -> Value| {
        each.formula(move |text, held| {
            let changed = change(text);
            held.add(changed.heap_bytes()).map(|()| changed)
        })
    };
    Ok(match (call.name, call.args) {
        ("length", []) => plain(each, |text| Value::Int(units(text) as i32)),
        ("toLower", []) => plain(each, |text| text.to_lowercase().into()),
        ("toUpper", []) => plain(each, |text| text.to_uppercase().into()),
        ("trim", []) => plain(each, |text| text.trim_matches(is_space).into()),
        ("lTrim", []) => plain(each, |text| text.trim_start_matches(is_space).into()),
        ("rTrim", []) => plain(each, |text| text.trim_end_matches(is_space).into()),
        ("replace", [old, new]) => {
            let change = text(old)?.filter(|old| !old.is_empty()).zip(text(new)?);
            each.formula(move |text, held| {
                let Some((old, new)) = &change else { return Ok(text.into()) };
                held.add(text.matches(old.as_str()).count().saturating_mul(new.len()).saturating_add(text.len()))?;
                Ok(text.replace(old.as_str(), new).into())
            })
        }
        ("split", [separator]) => {
            let separator = text(separator)?;
            each.formula(move |text, held| split(text, separator.as_deref(), held))
        }
        ("substring", [_] | [_, _]) => {
            let [start, end] = call.integers().or_else(|_| call.integers().map(|[start]| [start, i64::MAX]))?;
            each.formula(move |text, held| held.add(text.len()).map(|()| substring(text, start, end)))
        }
        ("replace", _) => return Err(call.takes("two strings")),
        ("split", _) => return Err(call.takes("a separator")),
        ("substring", _) => return Err(call.takes("a start and an optional end")),
        _ => return Err(call.takes("at most a scope")),
    })
}

struct Each {
    name: SmolStr,
    local: bool,
}

impl Each {
    fn formula(self, change: impl Fn(&str, &mut Held) -> Result<Value> + Send + Sync + 'static) -> Formula {
        Formula::new(move |value, _, held| {
            let items = self.local.then(|| iterable(value)).flatten();
            let mut one = |value: &Value| match value {
                Value::Null => Ok(Value::Null),
                Value::String(text) => change(text, held),
                other => Err(self.refusal(other)),
            };
            match items {
                Some(items) => items.iter().map(one).collect::<Result<Vec<_>>>().map(Value::from),
                None => one(value),
            }
        })
    }

    fn refusal(&self, found: &Value) -> GremlinError {
        let (scope, takes) =
            if self.local { ("local", "string or list of strings") } else { ("", "string as argument") };
        let (name, found) = (&self.name, found.type_name());
        GremlinError::Evaluation(format!("The {name}({scope}) step can only take {takes}, encountered {found}"))
    }
}

/// Java's white space, which leaves out the spaces that do not break.
fn is_space(character: char) -> bool {
    matches!(character, '\u{1C}'..='\u{1F}')
        || character.is_whitespace() && !matches!(character, '\u{85}' | '\u{A0}' | '\u{2007}' | '\u{202F}')
}

fn units(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// A negative position counts from the end. Half a surrogate pair becomes the replacement character.
fn substring(text: &str, start: i64, end: i64) -> Value {
    let length = units(text) as i64;
    let place = |position: i64| (if position < 0 { length + position } else { position }).clamp(0, length) as usize;
    let part = place(start)..place(end).max(place(start));
    if text.is_ascii() {
        return text[part].into();
    }
    String::from_utf16_lossy(&text.encode_utf16().take(part.end).skip(part.start).collect::<Vec<_>>()).into()
}

/// With no separator it splits at white space, and with an empty one into characters.
fn split(text: &str, separator: Option<&str>, held: &mut Held) -> Result<Value> {
    let filled = |piece: &&str| !piece.is_empty();
    let pieces: Box<dyn Iterator<Item = &str>> = match separator {
        None => Box::new(text.split(is_space).filter(filled)),
        Some("") if text.is_empty() => Box::new([text].into_iter()),
        Some("") => Box::new(text.split("").filter(filled)),
        Some(_) if text.is_empty() => Box::new(std::iter::empty()),
        // Separators in a row count as one, but one at the very end is followed by an empty piece.
        Some(separator) => {
            let last = text.split(separator).last().filter(|last| last.is_empty());
            Box::new(text.split(separator).filter(filled).chain(last))
        }
    };
    let counted = pieces.map(|piece| held.add(size_of::<Value>() + piece.len()).map(|()| Value::from(piece)));
    counted.collect::<Result<Vec<_>>>().map(Value::from)
}

/// Nulls are left out, and nothing but nulls gives null.
pub(crate) fn concat(call: Call<'_>, compiler: &mut Compiler) -> Result<Formula> {
    let formula = Formula::new(|value, operands, held| {
        let mut joined: Option<String> = None;
        for part in [value].into_iter().chain(operands).filter(|part| !part.is_null()) {
            if part.as_str().is_none() {
                let found = part.type_name();
                return Err(GremlinError::Evaluation(format!(
                    "String concat() can only take string as argument, encountered {found}"
                )));
            }
            held.append(joined.get_or_insert_default(), part)?;
        }
        Ok(joined.map_or(Value::Null, Value::from))
    });
    formula.with_operands(call, compiler)
}

pub(crate) fn as_string(call: Call<'_>) -> Result<Formula> {
    let (local, call) = call.local();
    call.no_args()?;
    let formula = Formula::new(move |value, _, held| {
        let mut one = |value: &Value| match value {
            Value::Null => Err(GremlinError::Evaluation("Can't parse null as String.".into())),
            Value::String(_) => Ok(value.clone()),
            other => {
                let mut text = String::new();
                held.append(&mut text, other).map(|()| text.into())
            }
        };
        match local.then(|| iterable(value)).flatten() {
            Some(items) => items.iter().map(one).collect::<Result<Vec<_>>>().map(Value::from),
            None => one(value),
        }
    });
    Ok(formula.showing_elements())
}
