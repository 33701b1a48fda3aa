//! Statements, blocks and closures.

use yanus_graph_codec::Value;

use super::{
    Call, Closure, Expression, ExpressionKind, Operator, Parser, Result, Statement, StatementKind, vocabulary,
};

impl<'a> Parser<'a> {
    /// Up to the `close` of a block, or to the end of the text.
    pub(super) fn statements(&mut self, close: Option<u8>) -> Result<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        loop {
            while self.scanner.eat(b';') {}
            match self.scanner.peek() {
                next if next == close => {
                    self.scanner.eat(b'}');
                    return Ok(statements);
                }
                None => return Err(self.scanner.expected("`}`")),
                _ if self.eat_word("import") => self.import()?,
                _ => {
                    let statement = self.statement()?;
                    let has_block = matches!(statement.kind, StatementKind::If { .. } | StatementKind::For { .. });
                    statements.push(statement);
                    if has_block {
                        continue;
                    }
                }
            }
            if !self.ends_statement() {
                return Err(self.stray());
            }
        }
    }

    fn ends_statement(&self) -> bool {
        matches!(self.scanner.peek(), None | Some(b';' | b'}')) || self.scanner.starts_line()
    }

    fn stray(&self) -> yanus_gremlin_lang::SyntaxError {
        let rest = self.scanner.rest();
        let operator = &rest[..rest.find(|c| !"+-*/%<>=&|^~".contains(c)).unwrap_or(rest.len()).min(3)];
        match { self.scanner }.word().filter(|word| vocabulary::is_keyword(word)).unwrap_or(operator) {
            "" => self.scanner.expected("`.`, `;` or a new line"),
            found => self.scanner.error(format!("`{found}` is not supported in a script")),
        }
    }

    /// Every class that a script can use is known without one.
    fn import(&mut self) -> Result<()> {
        self.eat_word("static");
        loop {
            if self.scanner.eat(b'*') {
                return Ok(());
            }
            self.name("the name of a class")?;
            if !self.scanner.eat(b'.') {
                return Ok(());
            }
        }
    }

    fn statement(&mut self) -> Result<Statement<'a>> {
        let at = self.scanner.offset();
        let kind = if self.eat_word("if") {
            self.conditional()?
        } else if self.eat_word("for") {
            self.repetition()?
        } else if self.eat_word("return") {
            StatementKind::Return(if self.ends_statement() { self.null() } else { self.expression()? })
        } else if self
            .attempt(|parser| parser.eat_word("println").then_some(()).filter(|()| !parser.continues_with(b'(')))
            .is_some()
        {
            let args = if self.ends_statement() { Vec::new() } else { vec![self.expression()?] };
            StatementKind::Expression(Expression { at, kind: ExpressionKind::Function(Call { name: "println", args }) })
        } else if let Some((declared, name)) = self.attempt(Self::declaration) {
            if self.continues_with(b'(') {
                return Err(self.scanner.error("defining a function is not supported in a script"));
            }
            let value = if self.scanner.eat(b'=') { self.expression()? } else { self.null() };
            StatementKind::Assignment { declared: Some(declared), name, value }
        } else if let Some((name, adds)) = self.attempt(Self::assignee) {
            let mut value = self.expression()?;
            if adds {
                let variable = Box::new(Expression { at, kind: ExpressionKind::Name(name) });
                value = Expression { at, kind: ExpressionKind::Operations(variable, vec![(Operator::Add, value)]) };
            }
            StatementKind::Assignment { declared: None, name, value }
        } else {
            StatementKind::Expression(self.expression()?)
        };
        Ok(Statement { at, kind })
    }

    fn null(&self) -> Expression<'a> {
        Expression { at: self.scanner.offset(), kind: ExpressionKind::Literal(Value::Null) }
    }

    /// `name =` or `name +=`, and which it was.
    fn assignee(&mut self) -> Option<(&'a str, bool)> {
        let (name, adds) = (self.scanner.word()?, self.eat_symbol("+="));
        (adds || !self.scanner.rest().starts_with("==") && self.scanner.eat(b'=')).then_some((name, adds))
    }

    /// A type, or `def`, and the name after it.
    fn declaration(&mut self) -> Option<(&'a str, &'a str)> {
        let is_final = self.eat_word("final");
        let typed = self.attempt(|parser| {
            let declared = parser.type_name()?;
            let name = if parser.scanner.starts_line() { None } else { parser.scanner.word() }?;
            (name != "in" && !vocabulary::is_keyword(name)).then_some((declared, name))
        });
        typed.or_else(|| if is_final { Some(("def", self.scanner.word()?)) } else { None })
    }

    /// The last word of a type such as `java.util.List<Vertex>`. An array counts as `def`.
    fn type_name(&mut self) -> Option<&'a str> {
        let mut name = self.scanner.word()?;
        while self.scanner.eat(b'.') {
            name = self.scanner.word()?;
        }
        let is_primitive = matches!(name, "boolean" | "byte" | "char" | "short" | "int" | "long" | "float" | "double");
        if !(is_primitive || matches!(name, "def" | "var" | "void") || name.starts_with(char::is_uppercase)) {
            return None;
        }
        let mut open = usize::from(self.scanner.eat(b'<'));
        while open > 0 {
            if self.scanner.eat(b'<') {
                open += 1;
            } else if self.scanner.eat(b'>') {
                open -= 1;
            } else if !b",.?[]".iter().any(|&symbol| self.scanner.eat(symbol)) {
                self.scanner.word()?;
            }
        }
        Some(if self.eat_symbol("[]") { "def" } else { name })
    }

    /// A name that may have a type before it.
    fn parameter(&mut self) -> Option<&'a str> {
        self.attempt(Self::declaration).map(|(_, name)| name).or_else(|| self.scanner.word())
    }

    fn conditional(&mut self) -> Result<StatementKind<'a>> {
        let mut branches = Vec::new();
        loop {
            self.scanner.expect(b'(')?;
            let test = self.expression()?;
            self.scanner.expect(b')')?;
            branches.push((test, self.block()?));
            let has_else = self.attempt(|parser| {
                parser.scanner.eat(b';');
                parser.eat_word("else").then_some(())
            });
            if has_else.is_none() {
                return Ok(StatementKind::If { branches, otherwise: Vec::new() });
            }
            if !self.eat_word("if") {
                return Ok(StatementKind::If { branches, otherwise: self.block()? });
            }
        }
    }

    fn repetition(&mut self) -> Result<StatementKind<'a>> {
        self.scanner.expect(b'(')?;
        let start = self.scanner;
        let Some(name) = self.parameter().filter(|_| self.eat_word("in") || self.scanner.eat(b':')) else {
            return Err(start.error("this form of `for` is not supported in a script; write `for (i in 0..<n)`"));
        };
        let items = self.expression()?;
        self.scanner.expect(b')')?;
        Ok(StatementKind::For { items, body: Closure { parameters: vec![name], body: self.block()? } })
    }

    /// Statements in braces, or one without.
    fn block(&mut self) -> Result<Vec<Statement<'a>>> {
        self.nested(|parser| match parser.scanner.eat(b'{') {
            true => parser.statements(Some(b'}')),
            false => Ok(vec![parser.statement()?]),
        })
    }

    /// Groovy's `{ x -> .. }` or Java's `x -> ..`, perhaps in parentheses.
    pub(super) fn closure(&mut self) -> Result<Closure<'a>> {
        let is_argument = self.scanner.eat(b'(');
        let closure = if self.scanner.eat(b'{') {
            let parameters = self.attempt(Self::parameters).unwrap_or_else(|| vec!["it"]);
            Closure { parameters, body: self.nested(|parser| parser.statements(Some(b'}')))? }
        } else {
            let parameters = self.attempt(Self::parameters).ok_or_else(|| self.scanner.expected("a closure"))?;
            Closure { parameters, body: self.block()? }
        };
        if is_argument {
            self.scanner.expect(b')')?;
        }
        Ok(closure)
    }

    /// The names before an arrow, and the arrow.
    pub(super) fn parameters(&mut self) -> Option<Vec<&'a str>> {
        let (in_parentheses, mut names) = (self.scanner.eat(b'('), Vec::new());
        while let Some(name) = self.parameter() {
            names.push(name);
            if names.len() == 2 || !self.scanner.eat(b',') {
                break;
            }
        }
        ((!in_parentheses || self.scanner.eat(b')')) && self.eat_symbol("->")).then_some(names)
    }
}
