//! The recursive-descent parser: its cursor, and the grammar of scripts, types and literals.

use super::Script;
use super::lexer::{Token, syntax_error, tokenize};
use crate::failure::{Failure, Result, require};
use crate::limits;
use crate::value::{PRIMITIVES, Primitive, Type, Value};

/// Keeps every walk over the tree within the stack.
const MAX_DEPTH: usize = 32;

/// Words that need back quotes to be names.
const RESERVED: &str = "ALL AND AS BETWEEN CASE COLUMN DISTINCT FROM GROUP HAVING IN IS JOIN LIMIT NOT NULL ON OR ORDER \
                        SELECT UNION WHERE";

pub fn parse(text: &str) -> Result<Script> {
    let (size, limit) = (text.len(), limits::TEXT_BYTES);
    require!(size <= limit, BadRequest, "the query text has {size} bytes, over the limit of {limit}");
    let mut parser = Parser { text, tokens: tokenize(text)?, position: 0, depth: 0, script: Script::default() };
    while *parser.peek() != Token::End {
        parser.statement()?;
        if *parser.peek() != Token::End {
            parser.expect(";")?;
        }
    }
    let script = parser.script;
    match (script.data.is_empty(), script.schema.is_empty()) {
        (true, true) => Err(syntax_error(text, size, "expected a statement")),
        (false, false) => Err(syntax_error(text, 0, "one query cannot mix schema and data statements")),
        _ => Ok(script),
    }
}

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, usize)>,
    position: usize,
    depth: usize,
    script: Script,
}

impl<'a> Parser<'a> {
    fn statement(&mut self) -> Result<()> {
        if self.accept("DECLARE") {
            let Token::Parameter(name) = *self.peek() else { return Err(self.error("expected a parameter")) };
            if self.is_declared(name) {
                return Err(self.error("the parameter is declared twice"));
            }
            self.advance();
            self.expect("AS")?;
            let ty = self.ty()?;
            self.script.declarations.push((name.to_owned(), ty));
        } else if let Some(statement) = self.schema_statement()? {
            self.script.schema.push(statement);
        } else {
            let statement = self.data_statement()?;
            self.script.data.push(statement);
        }
        Ok(())
    }

    fn ty(&mut self) -> Result<Type> {
        let ty = self.nested(|parser| {
            let ty = if parser.accept("Optional <") {
                parser.ty()?.optional()
            } else if parser.accept("List <") {
                Type::List(Box::new(parser.ty()?))
            } else if parser.accept("Tuple <") {
                Type::Tuple(parser.separated(",", Self::ty)?)
            } else if parser.accept("Struct <") {
                let mut members = parser.separated(",", Self::member)?;
                members.sort_by(|a, b| a.0.cmp(&b.0));
                Type::Struct(members)
            } else {
                return parser.primitive();
            };
            parser.expect(">").map(|()| ty)
        })?;
        Ok(if self.accept("?") { ty.optional() } else { ty })
    }

    fn member(&mut self) -> Result<(String, Type)> {
        let name = match self.peek() {
            Token::Text(..) => self.string()?,
            _ => self.name()?,
        };
        self.expect(":")?;
        Ok((name, self.ty()?))
    }

    pub fn primitive(&mut self) -> Result<Type> {
        let found = PRIMITIVES.into_iter().find(|primitive| self.accept(&format!("{primitive:?}")));
        found.map(Type::Primitive).ok_or_else(|| self.error("expected a type that the double knows"))
    }

    pub fn literal(&mut self) -> Result<(Value, Type)> {
        use Primitive::{Int32, Int64, String, Uint32, Uint64, Utf8};
        for (word, value) in [("TRUE", true), ("FALSE", false)] {
            if self.accept(word) {
                return Ok((Value::bool(value), Type::BOOL));
            }
        }
        if self.accept("NULL") {
            return Ok((Value::Null, Type::Null));
        }
        let sign = if self.accept("-") { -1 } else { 1 };
        let (value, candidates): (_, &[_]) = match self.peek() {
            Token::Integer(number, suffix) => (
                Value::Number(sign * i128::from(*number)),
                match suffix.to_ascii_lowercase().as_str() {
                    "" => &[Int32, Int64, Uint64],
                    "u" => &[Uint32, Uint64],
                    "l" => &[Int64],
                    "ul" => &[Uint64],
                    _ => &[],
                },
            ),
            Token::Text(bytes, "") if sign == 1 => (Value::Bytes(bytes[..].into()), &[String]),
            Token::Text(bytes, "u") if sign == 1 => (Value::Bytes(bytes[..].into()), &[Utf8]),
            _ => return Err(self.error("expected a literal")),
        };
        let ty = candidates.iter().map(|&primitive| Type::Primitive(primitive)).find(|ty| ty.holds_literal(&value));
        let ty = ty.ok_or_else(|| self.error("the literal does not fit its suffix"))?;
        self.advance();
        Ok((value, ty))
    }

    pub fn string(&mut self) -> Result<String> {
        self.take("a string", |token| match token {
            Token::Text(bytes, "") => String::from_utf8(bytes.clone()).ok(),
            _ => None,
        })
    }

    pub fn name(&mut self) -> Result<String> {
        self.take("a name", |token| match *token {
            Token::Word(word) if RESERVED.split(' ').any(|reserved| reserved.eq_ignore_ascii_case(word)) => None,
            Token::Word(name) | Token::Quoted(name) => Some(name.to_owned()),
            _ => None,
        })
    }

    pub fn parameter(&mut self) -> Result<String> {
        match *self.peek() {
            Token::Parameter(name) if self.is_declared(name) => {
                self.advance();
                Ok(name.to_owned())
            }
            Token::Parameter(name) => Err(self.error(&format!("unknown name {name}: it needs a DECLARE"))),
            _ => Err(self.error("expected a parameter")),
        }
    }

    fn is_declared(&self, name: &str) -> bool {
        self.script.declarations.iter().any(|(declared, _)| declared == name)
    }

    /// Consumes the next token if `read` makes something of it.
    pub fn take<T>(&mut self, wanted: &str, read: impl FnOnce(&Token) -> Option<T>) -> Result<T> {
        let found = read(self.peek()).ok_or_else(|| self.error(&format!("expected {wanted}")))?;
        self.advance();
        Ok(found)
    }

    pub fn separated<T>(&mut self, separator: &str, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// `(item, ...)`.
    pub fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let items = self.separated(",", item)?;
        self.expect(")").map(|()| items)
    }

    /// Parses a clause if its opening phrase comes next.
    pub fn clause<T>(&mut self, phrase: &str, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.accept(phrase).then(|| body(self)).transpose()
    }

    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(&format!("nesting is deeper than {MAX_DEPTH}")));
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    /// Whether the phrase comes next. It lists keywords and symbols with spaces between; `_` stands for any token.
    pub fn sees(&self, phrase: &str) -> bool {
        phrase.split(' ').enumerate().all(|(ahead, wanted)| match self.tokens.get(self.position + ahead) {
            Some((Token::End, _)) | None => false,
            Some(_) if wanted == "_" => true,
            Some((Token::Word(found) | Token::Symbol(found), _)) => found.eq_ignore_ascii_case(wanted),
            Some(_) => false,
        })
    }

    pub fn accept(&mut self, phrase: &str) -> bool {
        let seen = self.sees(phrase);
        if seen {
            self.position += phrase.split(' ').count();
        }
        seen
    }

    pub fn expect(&mut self, phrase: &str) -> Result<()> {
        if self.accept(phrase) { Ok(()) } else { Err(self.error(&format!("expected {phrase}"))) }
    }

    pub fn peek(&self) -> &Token<'a> {
        &self.tokens[self.position].0
    }

    fn advance(&mut self) {
        self.position += 1;
    }

    pub fn error(&self, problem: &str) -> Failure {
        syntax_error(self.text, self.tokens[self.position].1, problem)
    }
}
