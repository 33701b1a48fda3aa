//! Gremlin text to [`Bytecode`], by recursive descent in one pass.
//!
//! The parser knows each step's name and how many arguments it takes. Their types and meaning are the planner's
//! business, since drivers send bytecode that never passes through here.

mod argument;
mod collection;
pub(crate) mod constant;
pub(crate) mod error;
mod literal;
pub(crate) mod scanner;

use std::collections::HashMap;

use yanus_graph_codec::Value;

pub use error::SyntaxError;
pub use yanus_graph_codec::parse_datetime;

use self::error::unknown;
use self::scanner::Scanner;
use crate::vocabulary::{self, SOURCES, STARTS, STEPS, Signature, TERMINALS};
use crate::{__, Arg, Bytecode, Instruction, Traversal, g};

/// The values of the names that a query uses. A parameter hides a bare constant of the same name, such as `id`.
pub type Parameters = HashMap<String, Value>;

/// How deep traversals, predicates and collections may lie within each other.
pub const MAX_NESTING: usize = 64;

type Result<T> = std::result::Result<T, SyntaxError>;

/// Parses one query in the syntax of Gremlin 3.8 or 3.7.
///
/// A closing terminal becomes the steps that give the same results: `next(3)` is `limit(3)`, `iterate()` is
/// `discard()`, `toSet()` is `dedup()`, and `toList()` is nothing.
///
/// ```
/// use yanus_gremlin_lang::{Parameters, parse};
///
/// let parameters = Parameters::from([("who".into(), "ada".into())]);
/// let query = parse("g.V().has('name', who).out().next(3)", &parameters)?;
/// assert_eq!(query.to_string(), "g.V().has('name', 'ada').out().limit(3)");
/// # Ok::<(), yanus_gremlin_lang::SyntaxError>(())
/// ```
pub fn parse(text: &str, parameters: &Parameters) -> Result<Bytecode> {
    let mut parser = Parser::new(text, parameters);
    let query = parser.query()?;
    let closed = parser.semicolons();
    match parser.scanner.peek() {
        None => Ok(query),
        Some(_) if closed => Err(parser.scanner.expected("only one query")),
        Some(_) => Err(parser.scanner.expected("`.` or the end of the query")),
    }
}

/// Parses any number of queries, with or without semicolons between them.
pub fn parse_all(text: &str, parameters: &Parameters) -> Result<Vec<Bytecode>> {
    let mut parser = Parser::new(text, parameters);
    let mut queries = Vec::new();
    while parser.scanner.peek().is_some() {
        queries.push(parser.query()?);
        parser.semicolons();
    }
    Ok(queries)
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    parameters: &'a Parameters,
    depth: usize,
    /// The greatest depth reached, for predicates: `.or()` pushes down what has already been read.
    deepest: usize,
    /// How many items ranges have made so far.
    range_items: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, parameters: &'a Parameters) -> Self {
        Self { scanner: Scanner::new(text), parameters, depth: 0, deepest: 0, range_items: 0 }
    }

    fn semicolons(&mut self) -> bool {
        let found = self.scanner.peek() == Some(b';');
        while self.scanner.eat(b';') {}
        found
    }

    fn query(&mut self) -> Result<Bytecode> {
        let start = self.scanner;
        // The Java driver tests a connection with the query `''`.
        if matches!(start.peek(), Some(b'\'' | b'"')) && self.scanner.string()?.is_empty() {
            return Ok(g().inject("").into());
        }
        self.scanner = start;
        if self.scanner.word() != Some("g") {
            return Err(start.expected("a query that starts with `g`"));
        }
        self.rooted().map(|(query, _)| query)
    }

    /// What follows `g`, and its terminal if it has one.
    fn rooted(&mut self) -> Result<(Bytecode, Option<&'static str>)> {
        let mut query = Bytecode::default();
        while self.scanner.eat(b'.') {
            let (start, name) = self.name("a step")?;
            if let Some(source) = vocabulary::source(name).filter(|_| query.steps.is_empty()) {
                query.sources.push(self.instruction(start, source)?);
            } else if query.steps.is_empty() && name == "tx" {
                query.sources.push(self.transaction_call()?);
                break;
            } else if query.steps.is_empty() && !STARTS.contains(&name) {
                return Err(start.error(match vocabulary::step(name) {
                    Some(_) => format!("expected a step that starts a traversal, such as `V()`, found `{name}`"),
                    None => unknown("step", name, [STARTS, SOURCES].concat()),
                }));
            } else if let Some(step) = vocabulary::step(name) {
                query.steps.push(self.instruction(start, step)?);
            } else if let Some(terminal) = vocabulary::terminal(name) {
                let name = terminal.name;
                let args = self.arguments(start, &terminal)?;
                if self.scanner.peek() == Some(b'.') {
                    return Err(self.scanner.expected(&format!("the query to end after `{name}()`")));
                }
                return Ok((terminated(query.into(), name, args).into(), Some(name)));
            } else {
                return Err(start.error(unknown("step", name, [STEPS, TERMINALS].concat())));
            }
        }
        Ok((query, None))
    }

    /// The rest of `g.tx().commit()`, in the form that drivers send it.
    fn transaction_call(&mut self) -> Result<Instruction> {
        b"().".iter().try_for_each(|&symbol| self.scanner.expect(symbol))?;
        let start = self.scanner;
        let Some(action @ ("begin" | "commit" | "rollback")) = self.scanner.word() else {
            return Err(start.expected("`begin`, `commit` or `rollback`"));
        };
        b"()".iter().try_for_each(|&symbol| self.scanner.expect(symbol))?;
        Ok(Instruction::new("tx", vec![action.into()]))
    }

    /// A step of a child traversal, whose name has been read.
    fn child_step(&mut self, start: Scanner<'a>, name: &str) -> Result<Instruction> {
        match vocabulary::step(name) {
            Some(step) => self.instruction(start, step),
            None if TERMINALS.contains(&name) => Err(start.error(format!("a child traversal cannot call `{name}()`"))),
            None => Err(start.error(unknown("step", name, STEPS.iter().copied()))),
        }
    }

    /// Adds to `steps` the rest of a child traversal.
    fn child(&mut self, mut steps: Vec<Instruction>) -> Result<Arg> {
        while self.scanner.eat(b'.') {
            let (start, name) = self.name("a step")?;
            steps.push(self.child_step(start, name)?);
        }
        Ok(Arg::Traversal(Bytecode { sources: Vec::new(), steps }))
    }

    fn instruction(&mut self, start: Scanner<'a>, signature: Signature) -> Result<Instruction> {
        Ok(Instruction::new(signature.name, self.arguments(start, &signature)?))
    }

    fn arguments(&mut self, start: Scanner<'a>, signature: &Signature) -> Result<Vec<Arg>> {
        let name = signature.name;
        if self.scanner.peek() == Some(b'{') {
            return Err(self.scanner.error("expected `(`; a lambda cannot run here, so write a child traversal"));
        }
        self.scanner.expect(b'(')?;
        let args = self.separated(b')', |parser| parser.argument(name))?;
        signature.check(args.len()).map_err(|problem| start.error(problem))?;
        Ok(args)
    }

    /// Items with commas between them, and the bracket that closes them.
    fn separated<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        if self.scanner.eat(close) {
            return Ok(items);
        }
        loop {
            items.push(item(self)?);
            if self.scanner.eat(close) {
                return Ok(items);
            }
            if !self.scanner.eat(b',') {
                return Err(self.scanner.expected(&format!("`,` or `{}`", close as char)));
            }
        }
    }

    /// The next word and its place.
    fn name(&mut self, what: &str) -> Result<(Scanner<'a>, &'a str)> {
        let start = self.scanner;
        self.scanner.word().map(|name| (start, name)).ok_or_else(|| start.expected(what))
    }
}

fn terminated(query: Traversal, terminal: &'static str, args: Vec<Arg>) -> Traversal {
    match terminal {
        "toList" | "toBulkSet" => query,
        "toSet" => query.dedup(),
        "iterate" => query.discard(),
        "next" if !args.is_empty() => query.limit(args),
        "next" | "tryNext" => query.limit(1),
        "hasNext" => query.limit(1).count().choose((__::is(0), __::constant(false), __::constant(true))),
        // `explain` and `toString` ask about the traversal, which only the planner can answer.
        _ => query.step(terminal, args),
    }
}
