//! Script text to a tree, by recursive descent over Gremlin's own scanner.
//!
//! Chains of calls, of operators and of `else if` are lists, so that their length never becomes depth.

mod expression;
mod statement;
mod tree;
mod vocabulary;

use foldhash::HashSet;
use yanus_gremlin_lang::syntax::Scanner;
use yanus_gremlin_lang::{Bytecode, MAX_NESTING, Parameters, SyntaxError};

pub(crate) use self::tree::*;

type Result<T> = std::result::Result<T, SyntaxError>;

/// A script whose syntax is right, and which calls only methods that the language has.
pub struct Script<'a> {
    pub(crate) text: &'a str,
    pub(crate) statements: Vec<Statement<'a>>,
    names: HashSet<&'a str>,
    may_write: bool,
}

impl<'a> Script<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let mut parser = Parser { scanner: Scanner::new(text), depth: 0, names: HashSet::default(), may_write: false };
        let statements = parser.statements(None)?;
        Ok(Self { text, statements, names: parser.names, may_write: parser.may_write })
    }

    /// Whether it reads a variable, a binding or a traversal source of this name.
    pub fn uses(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// False if it can change neither the graph nor its schema.
    pub fn may_write(&self) -> bool {
        self.may_write
    }
}

/// The traversal that `text` is, if it is no more than one from `g`.
pub(crate) fn whole_traversal(text: &str, bindings: &Parameters) -> Option<Bytecode> {
    Scanner::new(text).peek()?;
    let is_of_transaction = |bytecode: &Bytecode| bytecode.sources.iter().any(|source| source.name == "tx");
    yanus_gremlin_lang::parse(text, bindings).ok().filter(|it| !it.steps.is_empty() && !is_of_transaction(it))
}

/// What `next()` gives is one object, which a script unrolls, and which must be there.
pub(crate) fn ends_with_next(text: &str) -> bool {
    text.trim_end_matches(|c: char| c == ';' || c.is_whitespace()).ends_with(".next()")
}

struct Parser<'a> {
    scanner: Scanner<'a>,
    depth: usize,
    names: HashSet<&'a str>,
    may_write: bool,
}

impl<'a> Parser<'a> {
    /// All recursion passes through here.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > MAX_NESTING {
            return Err(self.scanner.error(format!("a script may nest {MAX_NESTING} levels deep at most")));
        }
        self.depth += 1;
        let parsed = rule(self);
        self.depth -= 1;
        parsed
    }

    fn eat_symbol(&mut self, symbol: &str) -> bool {
        let found = self.scanner.rest().starts_with(symbol);
        if found {
            self.scanner.advance(symbol.len());
        }
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.attempt(|parser| parser.scanner.word().filter(|found| *found == word)).is_some()
    }

    /// Goes back if `rule` finds nothing.
    fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.scanner;
        let found = rule(self);
        if found.is_none() {
            self.scanner = start;
        }
        found
    }

    /// Whether `symbol` comes next, on this line.
    fn continues_with(&self, symbol: u8) -> bool {
        self.scanner.peek() == Some(symbol) && !self.scanner.starts_line()
    }

    fn name(&mut self, what: &str) -> Result<&'a str> {
        self.scanner.word().ok_or_else(|| self.scanner.expected(what))
    }

    /// Items with commas between them and perhaps after them, and the bracket that closes them.
    fn separated<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.scanner.eat(close) {
            items.push(item(self)?);
            if !self.scanner.eat(b',') && self.scanner.peek() != Some(close) {
                return Err(self.scanner.expected(&format!("`,` or `{}`", close as char)));
            }
        }
        Ok(items)
    }
}
