//! What the line editor needs to know of Gremlin: whether an input is whole, and what may come next.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use rustyline::completion::Completer;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};
use tokio::runtime::Handle;
use yanus_graph::NameKind::{self, EdgeLabel, Key, VertexLabel};
use yanus_gremlin_lang::syntax::{PREDICATES, SOURCES, STARTS, STEPS, TERMINALS};

use super::target::Target;

/// Ctrl-C cannot reach a completion, so a silent server must not hold one for long.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Editing<'a> {
    target: &'a RefCell<Target>,
    /// Whether the last line left its input open.
    pub unfinished: Cell<bool>,
}

impl<'a> Editing<'a> {
    pub fn new(target: &'a RefCell<Target>) -> Self {
        Self { target, unfinished: Cell::new(false) }
    }

    /// Those that fit the step, and that can be typed between quotes as they are.
    fn names(&self, step: &str, quote: char) -> Vec<String> {
        let kinds: &[NameKind] = match step {
            "addV" => &[VertexLabel],
            "out" | "in" | "both" | "outE" | "inE" | "bothE" | "addE" => &[EdgeLabel],
            "hasLabel" => &[VertexLabel, EdgeLabel],
            "has" => &[VertexLabel, EdgeLabel, Key],
            _ => &[Key],
        };
        let mut target = self.target.borrow_mut();
        let of_kind = |&kind| Handle::current().block_on(tokio::time::timeout(PATIENCE, target.names(kind))).ok()?.ok();
        let is_plain = |name: &String| !name.contains(|it: char| it == quote || it == '\\' || it.is_control());
        kinds.iter().filter_map(of_kind).flatten().filter(is_plain).collect()
    }
}

impl Completer for Editing<'_> {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..cursor];
        let open = Open::at_end_of(typed);
        let (start, mut candidates): (_, Vec<_>) = if let Some((place, quote)) = open.quote {
            let step = open.brackets.last().map_or("", |&bracket| last_word(&typed[..bracket]));
            (place + 1, self.names(step, quote).into_iter().map(|name| format!("{name}{quote}")).collect())
        } else {
            let start = cursor - last_word(typed).len();
            let lists = match typed[..start].trim_end().strip_suffix('.').map(last_word) {
                Some("g") => [STARTS, SOURCES],
                Some("P" | "TextP") => [PREDICATES, &[]],
                Some(_) => [STEPS, TERMINALS],
                None => [STEPS, PREDICATES],
            };
            (start, lists.concat().into_iter().map(|name| format!("{name}(")).collect())
        };
        candidates.retain(|candidate| candidate.starts_with(&typed[start..]));
        candidates.sort();
        candidates.dedup();
        Ok((start, candidates))
    }
}

impl Validator for Editing<'_> {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        self.unfinished.set(!is_whole(context.input()));
        Ok(if self.unfinished.get() { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl Hinter for Editing<'_> {
    type Hint = String;
}

impl Highlighter for Editing<'_> {}

impl Helper for Editing<'_> {}

fn is_whole(input: &str) -> bool {
    let open = Open::at_end_of(input);
    open.quote.is_none() && open.brackets.is_empty() && !open.dot
}

fn last_word(text: &str) -> &str {
    &text[text.trim_end_matches(|it: char| it.is_alphanumeric() || it == '_').len()..]
}

/// What a text has begun and not ended, by byte offset.
#[derive(Default)]
struct Open {
    brackets: Vec<usize>,
    quote: Option<(usize, char)>,
    dot: bool,
}

impl Open {
    fn at_end_of(text: &str) -> Self {
        let (mut open, mut characters) = (Self::default(), text.char_indices());
        while let Some((place, character)) = characters.next() {
            match (open.quote, character) {
                (Some(_), '\\') => _ = characters.next(),
                (Some((_, quote)), _) if character == quote => open.quote = None,
                (Some(_), _) => {}
                (None, '/') if text[place..].starts_with("//") => {
                    characters.find(|&(_, each)| each == '\n');
                    continue;
                }
                (None, '\'' | '"') => open.quote = Some((place, character)),
                (None, '(' | '[' | '{') => open.brackets.push(place),
                (None, ')' | ']' | '}') => _ = open.brackets.pop(),
                (None, _) => {}
            }
            if !character.is_whitespace() {
                open.dot = character == '.';
            }
        }
        open
    }
}
