//! Operators, calls and literals.

use yanus_graph_codec::Value;

use super::{Call, Expression, ExpressionKind, Link, LinkKind, Operator, Parser, Result, vocabulary};

/// Each with its precedence. Of two that start alike, the longer comes first.
const OPERATORS: &[(&str, Operator, u8)] = &[
    ("?:", Operator::Elvis, 0),
    ("||", Operator::Or, 1),
    ("&&", Operator::And, 2),
    ("==", Operator::Equal, 3),
    ("!=", Operator::Unequal, 3),
    ("<=", Operator::LessOrEqual, 4),
    (">=", Operator::GreaterOrEqual, 4),
    ("<", Operator::Less, 4),
    (">", Operator::Greater, 4),
    ("..<", Operator::RangeBelow, 5),
    ("..", Operator::Range, 5),
    ("+", Operator::Add, 6),
    ("-", Operator::Subtract, 6),
    ("*", Operator::Multiply, 7),
];

type Entry<'a> = (Expression<'a>, Expression<'a>);

const NO_LAMBDAS: &str = "a lambda cannot run here; in a step, write a child traversal";

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Result<Expression<'a>> {
        self.nested(|parser| {
            let test = parser.operations(0)?;
            if !parser.scanner.eat(b'?') {
                return Ok(test);
            }
            let (at, then) = (test.at, parser.expression()?);
            parser.scanner.expect(b':')?;
            Ok(Expression { at, kind: ExpressionKind::Choice(Box::new([test, then, parser.expression()?])) })
        })
    }

    /// Takes the operators of at least the given precedence. Each operand has taken all that bind tighter than the
    /// operator before it, so what is left can be applied from the left.
    fn operations(&mut self, lowest: u8) -> Result<Expression<'a>> {
        let (first, mut rest) = (self.operand()?, Vec::new());
        while let Some(&(symbol, operator, precedence)) = self.operator().filter(|(.., own)| *own >= lowest) {
            self.scanner.advance(symbol.len());
            rest.push((operator, self.nested(|parser| parser.operations(precedence + 1))?));
        }
        let at = first.at;
        Ok(if rest.is_empty() {
            first
        } else {
            Expression { at, kind: ExpressionKind::Operations(Box::new(first), rest) }
        })
    }

    fn operator(&self) -> Option<&'static (&'static str, Operator, u8)> {
        let rest = self.scanner.rest();
        let is_another = ["++", "--", "<<", ">>", "**", "<=>", "==~", "-=", "*=", "+=", "->", "*."]
            .iter()
            .any(|it| rest.starts_with(it));
        let starts_statement = rest.starts_with(['+', '-']) && self.scanner.starts_line();
        OPERATORS.iter().find(|(symbol, ..)| !is_another && !starts_statement && rest.starts_with(symbol))
    }

    fn operand(&mut self) -> Result<Expression<'a>> {
        let at = self.scanner.offset();
        if self.scanner.eat(b'!') {
            return Ok(Expression { at, kind: ExpressionKind::Not(Box::new(self.nested(Self::operand)?)) });
        }
        let root = Expression { at, kind: self.primary()? };
        let kind = if matches!(root.kind, ExpressionKind::Name("g" | "__")) { "step" } else { "method" };
        let mut links = Vec::new();
        while let Some(link) = self.link(kind)? {
            links.push(link);
        }
        Ok(if links.is_empty() { root } else { Expression { at, kind: ExpressionKind::Chain(Box::new(root), links) } })
    }

    fn link(&mut self, method_kind: &str) -> Result<Option<Link<'a>>> {
        if self.continues_with(b'[') {
            let at = self.scanner.offset();
            self.scanner.advance(1);
            let kind = LinkKind::Index(self.expression()?);
            self.scanner.expect(b']')?;
            return Ok(Some(Link { at, is_safe: false, kind }));
        }
        let is_safe = self.eat_symbol("?.");
        if !is_safe && (self.scanner.rest().starts_with("..") || !self.scanner.eat(b'.')) {
            return Ok(None);
        }
        let start = self.scanner;
        let name = self.name(&format!("a {method_kind}"))?;
        let kind = if !self.continues_with(b'(') && !self.continues_with(b'{') {
            LinkKind::Field(name)
        } else if vocabulary::WITH_CLOSURE.contains(&name) {
            LinkKind::CallWithClosure(name, self.closure()?)
        } else {
            vocabulary::check_method(method_kind, name).map_err(|problem| start.error(problem))?;
            LinkKind::Call(self.call(name)?)
        };
        Ok(Some(Link { at: start.offset(), is_safe, kind }))
    }

    /// The arguments after `name`.
    fn call(&mut self, name: &'a str) -> Result<Call<'a>> {
        self.may_write |= vocabulary::may_write(name);
        let at = self.scanner.offset();
        if !self.scanner.eat(b'(') {
            return Err(self.scanner.error(NO_LAMBDAS));
        }
        let (mut args, named) = self.items_and_entries(b')')?;
        if !named.is_empty() {
            args.insert(0, Expression { at, kind: ExpressionKind::Map(named) });
        }
        Ok(Call { name, args })
    }

    /// A colon makes an entry, and a bare word before it is a string.
    fn items_and_entries(&mut self, close: u8) -> Result<(Vec<Expression<'a>>, Vec<Entry<'a>>)> {
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        self.separated(close, |parser| {
            let start = parser.scanner;
            if parser.attempt(Self::parameters).is_some() {
                return Err(start.error(NO_LAMBDAS));
            }
            let first =
                match parser.attempt(|parser| parser.scanner.word().filter(|_| parser.scanner.peek() == Some(b':'))) {
                    Some(word) => Expression { at: start.offset(), kind: ExpressionKind::Literal(word.into()) },
                    None => parser.expression()?,
                };
            match parser.scanner.eat(b':') {
                true => entries.push((first, parser.expression()?)),
                false => items.push(first),
            }
            Ok(())
        })?;
        Ok((items, entries))
    }

    fn primary(&mut self) -> Result<ExpressionKind<'a>> {
        let start = self.scanner;
        match start.peek() {
            Some(b'\'' | b'"') => self.string(),
            Some(b'0'..=b'9' | b'+' | b'-') => self.scanner.number().map(ExpressionKind::Literal),
            Some(b'(') => {
                self.scanner.advance(1);
                let inner = self.expression()?;
                self.scanner.expect(b')')?;
                Ok(inner.kind)
            }
            Some(b'[') if self.eat_symbol("[:]") => Ok(ExpressionKind::Map(Vec::new())),
            Some(b'[') => {
                self.scanner.advance(1);
                match self.items_and_entries(b']')? {
                    (items, entries) if entries.is_empty() => Ok(ExpressionKind::List(items)),
                    (items, entries) if items.is_empty() => Ok(ExpressionKind::Map(entries)),
                    _ => Err(start.error("expected a key for every item in these brackets, or for none")),
                }
            }
            Some(b'{') => Err(start.error(NO_LAMBDAS)),
            Some(b':') => Err(start.error("a command of the Gremlin Console is not supported in a script")),
            _ => self.named(),
        }
    }

    fn string(&mut self) -> Result<ExpressionKind<'a>> {
        let start = self.scanner;
        if start.rest().starts_with("'''") || start.rest().starts_with("\"\"\"") {
            return Err(start.error("a string in triple quotes is not supported in a script"));
        }
        let text = self.scanner.string()?;
        // Groovy would put a variable's value there, so keeping the text would quietly store another string.
        let mut written = start.rest().char_indices().skip(1).take_while(|_| start.peek() == Some(b'"'));
        while let Some((distance, character)) = written.next() {
            match character {
                '\\' => drop(written.next()),
                '"' => break,
                '$' if start.rest()[distance + 1..]
                    .starts_with(|c: char| c == '{' || c == '_' || c.is_alphabetic()) =>
                {
                    let advice =
                        "`$` in double quotes is not supported in a script; join strings with `+`, or write `\\$`";
                    return Err(start.error_within(distance, advice));
                }
                _ => {}
            }
        }
        Ok(ExpressionKind::Literal(Value::String(text)))
    }

    fn named(&mut self) -> Result<ExpressionKind<'a>> {
        let is_new = self.eat_word("new");
        let start = self.scanner;
        let qualified = self.attempt(Self::qualified_class);
        let name = qualified.map_or_else(|| self.name("a value"), Ok)?;
        Ok(match name {
            "null" => ExpressionKind::Literal(Value::Null),
            "true" | "false" => ExpressionKind::Literal(Value::Bool(name == "true")),
            "NaN" => ExpressionKind::Literal(Value::Double(f64::NAN)),
            "Infinity" => ExpressionKind::Literal(Value::Double(f64::INFINITY)),
            // `as` is a step too.
            _ if vocabulary::is_keyword(name) && !(name == "as" && self.continues_with(b'(')) => {
                return Err(start.error(format!("`{name}` is not supported in a script")));
            }
            _ if self.continues_with(b'(') => {
                let is_made = name.ends_with("Strategy") || matches!(name, "Date" | "Vertex" | "ReferenceVertex");
                if is_new && !is_made {
                    return Err(start.error(format!("`new {name:.60}` is not supported in a script")));
                } else if !is_made {
                    vocabulary::check_method("function", name).map_err(|problem| start.error(problem))?;
                }
                ExpressionKind::Function(self.call(name)?)
            }
            _ if is_new => return Err(self.scanner.expected("`(`")),
            _ if self.continues_with(b'[') && self.eat_symbol("[]") => ExpressionKind::Class(format!("{name}[]")),
            _ if qualified.is_some() => ExpressionKind::Class(name.into()),
            _ => {
                self.names.insert(name);
                ExpressionKind::Name(name)
            }
        })
    }

    /// The class's own name in `org.janusgraph.core.Cardinality` and the like.
    fn qualified_class(&mut self) -> Option<&'a str> {
        let (first, second) = (self.scanner.word()?, self.scanner.eat(b'.').then(|| self.scanner.word())??);
        if !matches!((first, second), ("java", _) | ("org", "apache" | "janusgraph")) {
            return None;
        }
        loop {
            let word = self.scanner.eat(b'.').then(|| self.scanner.word())??;
            if word == "__" || word.starts_with(char::is_uppercase) {
                return Some(word);
            }
        }
    }
}
