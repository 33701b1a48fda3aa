//! JanusGraph's text predicates. Those named `textContains…` test a string's tokens, and the others the whole string.

use regex::Regex;
use yanus_graph::text_tokens;

use crate::predicate::{Predicate, TextTest};
use crate::{GremlinError, Result};

#[derive(Clone, Debug)]
pub(crate) enum TextPredicate {
    /// Has all these tokens.
    Tokens(Vec<String>),
    /// Has these tokens in a row.
    Phrase(Vec<String>),
    AnyToken(Box<Predicate>),
    /// Is within this many edits of the term.
    Fuzzy(String, usize),
}

/// The predicate with this name, such as `textContains` or `textNotFuzzy`.
pub(crate) fn compile(name: &str, operand: &str) -> Result<Option<Predicate>> {
    let kind = name.strip_prefix("text").unwrap_or_default();
    let positive = kind.strip_prefix("Not");
    let own = |predicate| Predicate::Words(predicate);
    let any_token = |test| own(TextPredicate::AnyToken(Box::new(test)));
    let prefix = |start: &str| Predicate::Text(TextTest::StartsWith, start.into());
    let fuzzy = |term: &str| own(TextPredicate::Fuzzy(term.into(), (term.chars().count() / 3).min(2)));
    let whole = || {
        // Checked alone first, so that a stray parenthesis cannot close the group around it.
        let anchored = Regex::new(operand).and_then(|_| Regex::new(&format!(r"\A(?:{operand})\z")));
        anchored.map(Predicate::Matches).map_err(|error| GremlinError::Invalid(format!("{name}(): {error}")))
    };
    let tokens = text_tokens(operand);
    let predicate = match positive.unwrap_or(kind) {
        // Words that are all too short to be tokens are in no text.
        "Contains" | "ContainsPhrase" if tokens.is_empty() && !operand.trim().is_empty() => Predicate::Or(Vec::new()),
        "Contains" => own(TextPredicate::Tokens(tokens)),
        "ContainsPhrase" => own(TextPredicate::Phrase(tokens)),
        "ContainsPrefix" => any_token(prefix(&operand.to_lowercase())),
        "ContainsRegex" => any_token(whole()?),
        "ContainsFuzzy" => any_token(fuzzy(&operand.trim().to_lowercase())),
        "Prefix" => prefix(operand.trim()),
        "Regex" => whole()?,
        "Fuzzy" => fuzzy(operand.trim()),
        _ => return Ok(None),
    };
    Ok(Some(if positive.is_some() { Predicate::NotText(Box::new(predicate)) } else { predicate }))
}

impl TextPredicate {
    pub(crate) fn test(&self, text: &str) -> bool {
        match self {
            Self::Tokens(wanted) => {
                let own: foldhash::HashSet<String> = text_tokens(text).into_iter().collect();
                wanted.iter().all(|token| own.contains(token))
            }
            // No token has a space, and a search for a string takes linear time.
            Self::Phrase(wanted) => wanted.is_empty() || spaced(&text_tokens(text)).contains(&spaced(wanted)),
            Self::AnyToken(test) => text_tokens(text).into_iter().any(|token| test.test(&token.into())),
            Self::Fuzzy(term, edits) => is_within_edits(term, text, *edits),
        }
    }
}

impl Predicate {
    /// A predicate that some token meets in every string for which this one holds.
    pub(crate) fn on_some_token(&self) -> Option<Self> {
        match self {
            Self::Words(TextPredicate::Tokens(tokens) | TextPredicate::Phrase(tokens)) => {
                // A long word tends to be a rare one.
                tokens.iter().max_by_key(|token| token.len()).map(|token| Self::Equal(token.as_str().into()))
            }
            Self::Words(TextPredicate::AnyToken(test)) if matches!(**test, Self::Text(..)) => Some((**test).clone()),
            Self::And(parts) => parts.iter().find_map(Self::on_some_token),
            Self::Or(parts) => parts.iter().map(Self::on_some_token).collect::<Option<_>>().map(Self::Or),
            _ => None,
        }
    }
}

fn spaced(tokens: &[String]) -> String {
    format!(" {} ", tokens.join(" "))
}

/// Levenshtein's distance, in linear time because so few edits are allowed.
fn is_within_edits(left: &str, right: &str, edits: usize) -> bool {
    let shared = left.chars().zip(right.chars()).take_while(|(a, b)| a == b).map(|(same, _)| same.len_utf8()).sum();
    let (left, right) = (&left[shared..], &right[shared..]);
    let [left_rest, right_rest] = [left, right].map(|text| text.strip_prefix(|_| true).unwrap_or(text));
    let after_one_edit = [(left_rest, right_rest), (left_rest, right), (left, right_rest)];
    (left.is_empty() && right.is_empty())
        || (edits > 0 && after_one_edit.into_iter().any(|(left, right)| is_within_edits(left, right, edits - 1)))
}
