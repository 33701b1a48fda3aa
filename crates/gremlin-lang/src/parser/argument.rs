//! What can stand between a step's parentheses: values, child traversals, predicates and strategies.

use std::sync::Arc;

use uuid::Uuid;
use yanus_graph_codec::{Cardinality, Token, Value, Vertex};

use super::error::{clipped, unknown};
use super::scanner::Scanner;
use super::{MAX_NESTING, Parser, Result, constant, parse_datetime};
use crate::vocabulary::{self, PREDICATES, STEPS, Signature};
use crate::{Arg, Instruction, Predicate, Strategy};

impl<'a> Parser<'a> {
    /// An argument of the step or predicate named `owner`. All recursion passes through here.
    pub(super) fn argument(&mut self, owner: &str) -> Result<Arg> {
        self.depth += 1;
        self.reach(self.depth)?;
        let argument = match self.scanner.peek() {
            Some(b'\'' | b'"' | b'0'..=b'9' | b'+' | b'-') => self.scalar_or_range().map(Arg::Value),
            Some(b'[') => self.list_or_map(),
            Some(b'{') => self.set(),
            _ if matches!(owner, "withStrategies" | "withoutStrategies") => self.strategy(),
            _ => self.named(owner),
        };
        self.depth -= 1;
        argument
    }

    /// An argument that must be a plain value.
    pub(super) fn value(&mut self) -> Result<Value> {
        let start = self.scanner;
        match self.argument("")? {
            Arg::Value(value) => Ok(value),
            _ => Err(start.error("expected a plain value here, with no traversal or predicate in it")),
        }
    }

    fn reach(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_NESTING {
            return Err(self.scanner.error(format!("a query may nest {MAX_NESTING} levels deep at most")));
        }
        Ok(())
    }

    /// An argument that starts with a word.
    fn named(&mut self, owner: &str) -> Result<Arg> {
        let (start, name) = self.name("an argument")?;
        match (name, self.scanner.peek()) {
            ("__", Some(b'.')) => self.child(Vec::new()),
            ("g", Some(b'.')) => self.subquery(start, owner),
            (_, Some(b'.')) => self.member(start, name),
            (_, Some(b'(')) => self.call(start, name),
            ("new", _) => match self.name("`Vertex`")? {
                (_, "Vertex" | "ReferenceVertex") => self.vertex(),
                (class, _) => Err(class.expected("`Vertex`")),
            },
            _ => self.constant_or_parameter(start, name, owner).map(Arg::Value),
        }
    }

    fn constant_or_parameter(&self, start: Scanner<'a>, name: &str, owner: &str) -> Result<Value> {
        let found = match name {
            "null" => Some(Value::Null),
            "true" => Some(Value::Bool(true)),
            "false" => Some(Value::Bool(false)),
            "NaN" => Some(Value::Double(f64::NAN)),
            "Infinity" => Some(Value::Double(f64::INFINITY)),
            _ => self.parameters.get(name).cloned().or_else(|| match owner {
                "typeOf" | "asNumber" => constant::type_name(name),
                _ => constant::bare(name),
            }),
        };
        found.ok_or_else(|| {
            let known = self.parameters.keys().map(String::as_str).chain(Token::all().map(|token| token.name()));
            let message = unknown("parameter", name, known);
            let advice = if message.ends_with('?') { "" } else { "; bind it, or put it in quotes if it is a string" };
            start.error(message + advice)
        })
    }

    /// `Class.member`, from its dot on.
    fn member(&mut self, start: Scanner<'a>, class: &str) -> Result<Arg> {
        self.scanner.expect(b'.')?;
        let (member_start, member) = self.name("a name")?;
        match (class, member, self.scanner.peek()) {
            ("VertexProperty", "Cardinality", _) | ("SackFunctions", "Barrier", _) => self.member(member_start, member),
            ("Cardinality", "single" | "list" | "set", Some(b'(')) => self.call(member_start, member),
            ("P" | "TextP" | "Text", ..) => match vocabulary::predicate(member) {
                Some(predicate) => self.predicate(member_start, predicate, false),
                None => Err(member_start.error(unknown("predicate", member, PREDICATES.iter().copied()))),
            },
            _ => constant::qualified(class, member).map(Arg::Value).ok_or_else(|| {
                if constant::members(class).next().is_some() {
                    member_start.error(unknown(&format!("{class} constant"), member, constant::members(class)))
                } else {
                    start.error(unknown("class", class, constant::classes()))
                }
            }),
        }
    }

    /// `name(`, from its parenthesis on.
    fn call(&mut self, start: Scanner<'a>, name: &str) -> Result<Arg> {
        if let Some(predicate) = vocabulary::predicate(name) {
            return self.predicate(start, predicate, name == "not");
        }
        if let Some(step) = vocabulary::step(name) {
            let first = self.instruction(start, step)?;
            return self.child(vec![first]);
        }
        if let Some(&cardinality) = Cardinality::ALL.iter().find(|known| known.name() == name) {
            let mut args = self.arguments(start, &Signature { name: cardinality.name(), arity: 1..=1 })?;
            return Ok(Arg::with_cardinality(cardinality, args.remove(0)));
        }
        match name {
            "datetime" | "DateTime" => self.constructed(
                "a date such as '2024-05-17' or '2024-05-17T09:30:00Z'",
                |text| parse_datetime(text).map(Value::DateTime),
                || Value::DateTime(chrono::Utc::now().into()),
            ),
            "UUID" => self.constructed(
                "a UUID of 32 hexadecimal digits",
                |text| text.parse().ok().map(Value::Uuid),
                || Value::Uuid(Uuid::new_v4()),
            ),
            "Vertex" | "ReferenceVertex" => self.vertex(),
            _ => Err(start.error(unknown(
                "step or predicate",
                name,
                [STEPS, PREDICATES, &["datetime", "UUID"]].concat(),
            ))),
        }
    }

    /// The parentheses of `datetime` or `UUID`, which hold a string or nothing.
    fn constructed(&mut self, what: &str, read: fn(&str) -> Option<Value>, fresh: fn() -> Value) -> Result<Arg> {
        self.scanner.expect(b'(')?;
        if self.scanner.eat(b')') {
            return Ok(Arg::Value(fresh()));
        }
        let start = self.scanner;
        let value = match self.value()? {
            Value::String(text) => read(&text),
            _ => None,
        };
        let value = value.ok_or_else(|| start.error(format!("expected {what}")))?;
        self.scanner.expect(b')')?;
        Ok(Arg::Value(value))
    }

    /// The parentheses of Gremlin 3.7's `new Vertex(id, label)`.
    fn vertex(&mut self) -> Result<Arg> {
        self.scanner.expect(b'(')?;
        let id = self.value()?;
        self.scanner.expect(b',')?;
        let label = self.scanner.string()?;
        self.scanner.expect(b')')?;
        Ok(Arg::Value(Value::Vertex(Arc::new(Vertex { id, label, properties: Vec::new() }))))
    }

    /// A predicate and any that are joined to it. A bare `not` `may_be_step`: its argument decides.
    fn predicate(&mut self, start: Scanner<'a>, signature: Signature, may_be_step: bool) -> Result<Arg> {
        let deepest_outside = std::mem::replace(&mut self.deepest, self.depth);
        let args = self.arguments(start, &signature)?;
        let argument = match (signature.name, args.as_slice()) {
            ("not", [Arg::Traversal(_)]) if may_be_step => self.child(vec![Instruction::new("not", args)])?,
            ("not", [operand]) if !matches!(operand, Arg::Predicate(_)) => {
                let expected = if may_be_step { "a traversal or a predicate" } else { "a predicate" };
                return Err(start.error(format!("expected {expected} as the argument of `not`")));
            }
            (name, _) => Arg::Predicate(self.connectives(Predicate::named(name, args))?),
        };
        self.deepest = self.deepest.max(deepest_outside);
        Ok(argument)
    }

    fn connectives(&mut self, mut predicate: Predicate) -> Result<Predicate> {
        while self.scanner.eat(b'.') {
            let start = self.scanner;
            let Some(name @ ("and" | "or" | "negate")) = self.scanner.word() else {
                return Err(start.expected("`and`, `or` or `negate` after a predicate"));
            };
            if predicate.name != name {
                self.reach(self.deepest + 1)?;
            }
            self.scanner.expect(b'(')?;
            let operand_start = self.scanner;
            predicate = match name {
                "negate" => predicate.negate(),
                _ => match self.argument(name)? {
                    Arg::Predicate(other) if name == "and" => predicate.and(other),
                    Arg::Predicate(other) => predicate.or(other),
                    _ => return Err(operand_start.expected("a predicate")),
                },
            };
            self.scanner.expect(b')')?;
        }
        Ok(predicate)
    }

    /// `g.V(1).next()` as an argument. Only as an edge's end does a child traversal mean the same as its result.
    fn subquery(&mut self, start: Scanner<'a>, owner: &str) -> Result<Arg> {
        match self.rooted()? {
            (query, Some("next")) if matches!(owner, "from" | "to") && query.sources.is_empty() => Ok(query.into()),
            (_, Some(_)) => Err(start.error("run this query first, and pass its result as a parameter")),
            (_, None) => Err(start.error("expected `__`: a child traversal does not start with `g`")),
        }
    }

    fn strategy(&mut self) -> Result<Arg> {
        let (start, name) = match self.name("a strategy")? {
            (_, "new") => self.name("a strategy")?,
            named => named,
        };
        if !name.starts_with(char::is_uppercase) {
            return Err(
                start.error(format!("expected a strategy such as `ReadOnlyStrategy`, found `{}`", clipped(name)))
            );
        }
        let mut strategy = Strategy::new(name);
        // Java's ways to name a strategy that has no settings.
        let _ = self.scanner.eat_member("instance") || self.scanner.eat_member("class");
        if self.scanner.eat(b'(') {
            strategy.settings = self.separated(b')', |parser| {
                let (_, setting) = parser.name("the name of a setting")?;
                parser.scanner.expect(b':')?;
                Ok((setting.into(), parser.argument(setting)?))
            })?;
        }
        Ok(Arg::Strategy(strategy))
    }
}
