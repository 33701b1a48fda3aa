//! Cuts YQL text into tokens.

use crate::failure::{Failure, Result, failure};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword or a bare name.
    Word(&'a str),
    /// A name in back quotes.
    Quoted(&'a str),
    /// A parameter's name, with its `$`.
    Parameter(&'a str),
    /// An integer and its type suffix.
    Integer(u64, &'a str),
    /// A string literal, unescaped, and its type suffix.
    Text(Vec<u8>, &'a str),
    Symbol(&'static str),
    End,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 17] = ["<=", ">=", "<>", "!=", "==", "<", ">", "=", "(", ")", ",", ";", ":", ".", "*", "?", "-"];

/// The tokens of `text` with their byte offsets. The last is [`Token::End`].
pub fn tokenize(text: &str) -> Result<Vec<(Token<'_>, usize)>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let offset = text.len() - rest.len();
        if rest.starts_with("--") {
            rest = rest.split_once('\n').unwrap_or_default().1;
        } else if let Some(comment) = rest.strip_prefix("/*") {
            rest = comment.split_once("*/").ok_or_else(|| syntax_error(text, offset, "unclosed comment"))?.1;
        } else {
            let (token, after) = token(rest).map_err(|problem| syntax_error(text, offset, problem))?;
            tokens.push((token, offset));
            rest = after;
        }
        rest = rest.trim_ascii_start();
    }
    tokens.push((Token::End, text.len()));
    Ok(tokens)
}

/// A compile error that names its line and column.
pub fn syntax_error(text: &str, offset: usize, problem: &str) -> Failure {
    let before = &text[..offset];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    let near = String::from_iter(text[offset..].chars().take(24));
    failure!(GenericError, "{line}:{column}: {problem}, at {near:?}")
}

fn token(text: &str) -> Result<(Token<'_>, &str), &'static str> {
    Ok(match text.as_bytes()[0] {
        b'`' => {
            let (name, rest) = text[1..].split_once('`').ok_or("unclosed back quote")?;
            (Token::Quoted(name), rest)
        }
        b'$' => match word(&text[1..]) {
            ("", _) => return Err("expected a name after $"),
            (name, rest) => (Token::Parameter(&text[..=name.len()]), rest),
        },
        b'0'..=b'9' => {
            let (digits, rest) = split_while(text, |c| c.is_ascii_digit());
            let (suffix, rest) = word(rest);
            (Token::Integer(digits.parse().map_err(|_| "the integer is too large")?, suffix), rest)
        }
        b'\'' | b'"' => string(text)?,
        b'_' | b'a'..=b'z' | b'A'..=b'Z' => {
            let (name, rest) = word(text);
            (Token::Word(name), rest)
        }
        _ => {
            let symbol = SYMBOLS.iter().find(|&symbol| text.starts_with(symbol)).ok_or("unexpected character")?;
            (Token::Symbol(symbol), &text[symbol.len()..])
        }
    })
}

fn string(text: &str) -> Result<(Token<'_>, &str), &'static str> {
    let quote = text.as_bytes()[0];
    let mut input = text.bytes().skip(1);
    let mut bytes = Vec::new();
    loop {
        let mut next = || input.next().ok_or("unclosed string");
        bytes.push(match next()? {
            byte if byte == quote => break,
            b'\\' => match next()? {
                b'x' => {
                    let digits = char::from(next()?).to_digit(16).zip(char::from(next()?).to_digit(16));
                    digits.map(|(high, low)| (high * 16 + low) as u8).ok_or("expected two hex digits after \\x")?
                }
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                byte @ (b'\\' | b'\'' | b'"') => byte,
                _ => return Err("unknown escape"),
            },
            byte => byte,
        });
    }
    let (suffix, rest) = word(&text[text.len() - input.len()..]);
    Ok((Token::Text(bytes, suffix), rest))
}

fn word(text: &str) -> (&str, &str) {
    split_while(text, |c| c.is_ascii_alphanumeric() || c == '_')
}

fn split_while(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}
