//! Syntax errors that point at their place.

use std::cmp::Reverse;

/// How many characters of a long line are shown on each side of the caret.
const CONTEXT: usize = 60;

/// Text that is not a Gremlin query. It displays as the cause, the place, and the line with a caret under it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("syntax error at line {line}, column {column}: {message}\n{excerpt}")]
pub struct SyntaxError {
    /// Counted from 1.
    pub line: usize,
    /// In characters, counted from 1.
    pub column: usize,
    pub message: String,
    excerpt: String,
}

impl SyntaxError {
    /// An error `offset` bytes into `text`.
    pub fn new(text: &str, offset: usize, message: String) -> Self {
        let (before, after) = text.split_at(offset);
        let line = before.matches('\n').count() + 1;
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = after.lines().next().unwrap_or_default();
        let column = before.chars().count() + 1;

        let hidden = (column - 1).saturating_sub(CONTEXT);
        let lead = if hidden > 0 { "..." } else { "" };
        let tail = if after.chars().nth(CONTEXT).is_some() { "..." } else { "" };
        let shown = before.chars().skip(hidden).chain(after.chars().take(CONTEXT));
        // A tab would move the caret off its character, and other controls would act on the terminal.
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let caret = lead.len() + column - hidden;
        Self { line, column, message, excerpt: format!("  {lead}{shown}{tail}\n  {:>caret$}", '^') }
    }
}

/// Says that `name` is not a known `kind` of thing, and names a close one if there is any.
pub fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let name = clipped(name);
    let lower = name.to_lowercase();
    let distances = known.into_iter().map(|known| (strsim::osa_distance(&lower, &known.to_lowercase()), known));
    // Of two equally close, the longer wins: a letter is more often left out than added.
    let closest = distances.min_by_key(|&(edits, known)| (edits, Reverse(known.len()), known));
    match closest {
        Some((edits, known)) if edits <= (name.len() / 3).clamp(1, 3) && edits < name.len() => {
            format!("unknown {kind} `{name}`; did you mean `{known}`?")
        }
        _ => format!("unknown {kind} `{name}`"),
    }
}

/// The start of a word that may be too long to repeat in a message.
pub fn clipped(word: &str) -> &str {
    word.char_indices().nth(CONTEXT).map_or(word, |(end, _)| &word[..end])
}
