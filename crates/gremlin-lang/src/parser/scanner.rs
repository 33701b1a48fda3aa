//! The parser's position in the text. There is no token list: each rule looks at the next byte or word.

use super::error::clipped;
use super::{Result, SyntaxError};

/// Rests on the first byte of a token, never on a blank or a comment.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut scanner = Self { text, offset: 0 };
        scanner.advance(0);
        scanner
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// In bytes from the start of the text.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Whether a line break or a comment comes right before the next token.
    pub fn starts_line(&self) -> bool {
        let before = self.text[..self.offset].trim_end_matches([' ', '\t']);
        before.ends_with(['\n', '\r']) || before.ends_with("*/")
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    /// Passes `length` bytes, then any blanks and comments. It stops at a comment that never ends, which no rule takes.
    pub fn advance(&mut self, length: usize) {
        self.offset += length;
        loop {
            self.offset += match self.text.as_bytes()[self.offset..] {
                [byte, ..] if byte.is_ascii_whitespace() => 1,
                [b'/', b'/', ..] => self.rest().find(['\n', '\r']).unwrap_or(self.rest().len()),
                [b'/', b'*', ..] => match self.rest()[2..].find("*/") {
                    Some(inside) => inside + 4,
                    None => return,
                },
                _ => return,
            };
        }
    }

    pub fn eat(&mut self, symbol: u8) -> bool {
        let found = self.peek() == Some(symbol);
        if found {
            self.advance(1);
        }
        found
    }

    pub fn expect(&mut self, symbol: u8) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{}`", symbol as char))) }
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let word = self.alphanumerics();
        word.chars().next().filter(|first| !first.is_numeric())?;
        self.advance(word.len());
        Some(word)
    }

    /// Takes `.name` if it comes next.
    pub fn eat_member(&mut self, name: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(b'.') && ahead.word() == Some(name);
        if found {
            *self = ahead;
        }
        found
    }

    pub fn error(&self, message: impl Into<String>) -> SyntaxError {
        self.error_within(0, message)
    }

    /// An error `distance` bytes into the next token.
    pub fn error_within(&self, distance: usize, message: impl Into<String>) -> SyntaxError {
        SyntaxError::new(self.text, self.offset + distance, message.into())
    }

    pub fn expected(&self, what: &str) -> SyntaxError {
        let found = match (self.rest().chars().next(), self.alphanumerics()) {
            (None, _) => "the end of the query".to_owned(),
            (Some('\'' | '"'), _) => "a string".to_owned(),
            _ if self.rest().starts_with("/*") => "a comment that never ends".to_owned(),
            (Some(symbol), "") => format!("`{}`", symbol.escape_debug()),
            (_, word) => format!("`{}`", clipped(word)),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    fn alphanumerics(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(|c: char| !(c.is_alphanumeric() || c == '_' || c == '$')).unwrap_or(rest.len())]
    }
}
