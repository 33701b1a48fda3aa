//! The grammar of `SELECT`, `UPSERT`, `INSERT`, `DELETE` and their expressions.

use std::mem::take;

use super::lexer::Token;
use super::parser::Parser;
use super::{Comparison, Expr, Input, Item, Join, Select, Sort, Source, Statement, Verb};
use crate::failure::Result;

impl Parser<'_> {
    pub fn data_statement(&mut self) -> Result<Statement> {
        if self.sees("SELECT") || self.sees("(") {
            return Ok(Statement::Select(Box::new(self.union()?)));
        }
        if self.accept("DELETE FROM") {
            let table = self.name()?;
            return Ok(match self.clause("ON", Self::union)? {
                Some(select) => {
                    let input = Input::Select { columns: None, select: Box::new(select) };
                    Statement::Write { verb: Verb::Delete, table, input }
                }
                None => Statement::DeleteWhere { table, filter: self.clause("WHERE", Self::expr)? },
            });
        }
        let verb = if self.accept("UPSERT INTO") {
            Verb::Upsert
        } else if self.accept("INSERT INTO") {
            Verb::Insert
        } else {
            return Err(self.error("expected a statement that the double knows"));
        };
        let table = self.name()?;
        let columns = self.sees("(").then(|| self.list(Self::name)).transpose()?;
        let input = match columns {
            Some(columns) if self.accept("VALUES") => {
                Input::Values { columns, rows: self.separated(",", |parser| parser.list(Self::expr))? }
            }
            columns => Input::Select { columns, select: Box::new(self.union()?) },
        };
        Ok(Statement::Write { verb, table, input })
    }

    /// A `SELECT`, or several joined by `UNION ALL`. A bare `ORDER BY` or `LIMIT` at the end covers them all.
    fn union(&mut self) -> Result<Select> {
        let mut members = Vec::new();
        loop {
            let enclosed = self.sees("(");
            let mut member = if enclosed { self.enclosed_union()? } else { self.select()? };
            if self.accept("UNION ALL") {
                if !enclosed && (member.limit.is_some() || !member.order.is_empty()) {
                    return Err(self.error("ORDER BY and LIMIT before UNION ALL need parentheses"));
                }
                members.push(member);
                continue;
            }
            if members.is_empty() {
                return Ok(member);
            }
            let (order, limit) = if enclosed { (vec![], None) } else { (take(&mut member.order), member.limit.take()) };
            members.push(member);
            let (items, source) = (vec![Item::All(None)], Source::Selects(members));
            return Ok(Select { items, source, alias: None, join: None, filter: None, order, limit });
        }
    }

    fn enclosed_union(&mut self) -> Result<Select> {
        self.expect("(")?;
        let select = self.nested(Self::union)?;
        self.expect(")").map(|()| select)
    }

    fn select(&mut self) -> Result<Select> {
        self.expect("SELECT")?;
        Ok(Select {
            items: self.separated(",", Self::item)?,
            source: self.clause("FROM", Self::source)?.unwrap_or(Source::Nothing),
            alias: self.clause("AS", Self::name)?,
            join: (self.accept("INNER JOIN") || self.accept("JOIN")).then(|| self.join()).transpose()?,
            filter: self.clause("WHERE", Self::expr)?,
            order: self.clause("ORDER BY", |parser| parser.separated(",", Self::sort))?.unwrap_or_default(),
            limit: self.clause("LIMIT", Self::operand)?,
        })
    }

    fn item(&mut self) -> Result<Item> {
        if self.accept("*") {
            Ok(Item::All(None))
        } else if self.sees("_ . *") {
            let alias = self.name()?;
            self.expect(". *").map(|()| Item::All(Some(alias)))
        } else {
            Ok(Item::One(self.expr()?, self.clause("AS", Self::name)?))
        }
    }

    fn source(&mut self) -> Result<Source> {
        if self.sees("(") {
            Ok(Source::Selects(vec![self.enclosed_union()?]))
        } else if self.accept("AS_TABLE (") {
            let rows = self.parameter()?;
            self.expect(")").map(|()| Source::AsTable(rows))
        } else {
            Ok(Source::Table { path: self.name()?, view: self.clause("VIEW", Self::name)? })
        }
    }

    fn join(&mut self) -> Result<Join> {
        let path = self.name()?;
        self.expect("AS")?;
        let alias = self.name()?;
        self.expect("ON")?;
        Ok(Join { path, alias, on: self.expr()? })
    }

    fn sort(&mut self) -> Result<Sort> {
        Ok(Sort { by: self.column()?, descending: !self.accept("ASC") && self.accept("DESC") })
    }

    fn expr(&mut self) -> Result<Expr> {
        let conjunction = |parser: &mut Self| Ok(joined(parser.separated("AND", Self::predicate)?, Expr::And));
        self.nested(|parser| Ok(joined(parser.separated("OR", conjunction)?, Expr::Or)))
    }

    fn predicate(&mut self) -> Result<Expr> {
        if self.accept("NOT") {
            return Ok(Expr::Not(Box::new(self.nested(Self::predicate)?)));
        }
        let left = Box::new(self.operand()?);
        Ok(if self.accept("IN") {
            Expr::In(left, self.parameter()?)
        } else if self.accept("IS NULL") {
            Expr::IsNull(left)
        } else if self.accept("IS NOT NULL") {
            Expr::Not(Box::new(Expr::IsNull(left)))
        } else if let Some(symbol) = ["=", "==", "!=", "<>", "<", "<=", ">", ">="].into_iter().find(|s| self.accept(s))
        {
            let comparison = match symbol {
                "!=" => Comparison { less: true, equal: false, greater: true },
                _ => Comparison {
                    less: symbol.contains('<'),
                    equal: symbol.contains('='),
                    greater: symbol.contains('>'),
                },
            };
            Expr::Compare(comparison, left, Box::new(self.operand()?))
        } else {
            *left
        })
    }

    fn operand(&mut self) -> Result<Expr> {
        match self.peek() {
            Token::Parameter(_) => Ok(Expr::Parameter(self.parameter()?)),
            Token::Symbol("(") => Ok(joined(self.list(Self::expr)?, Expr::Tuple)),
            Token::Word(_) if self.sees("_ (") || self.sees("_ : :") => {
                Err(self.error("the double knows no functions"))
            }
            Token::Word(_) | Token::Quoted(_) if !["TRUE", "FALSE", "NULL"].iter().any(|word| self.sees(word)) => {
                self.column()
            }
            _ => self.literal().map(|(value, ty)| Expr::Literal(value, ty)),
        }
    }

    fn column(&mut self) -> Result<Expr> {
        let first = self.name()?;
        Ok(match self.clause(".", Self::name)? {
            Some(name) => Expr::Column { alias: Some(first), name },
            None => Expr::Column { alias: None, name: first },
        })
    }
}

/// A single part stands for itself.
fn joined(mut parts: Vec<Expr>, join: fn(Vec<Expr>) -> Expr) -> Expr {
    if parts.len() == 1 { parts.remove(0) } else { join(parts) }
}
