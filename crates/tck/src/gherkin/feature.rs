//! Feature files as scenarios. This reads only the part of Gherkin that TinkerPop's suite uses, and refuses the rest.

use std::iter::Peekable;
use std::str::Lines;

use anyhow::{Context, Result, bail};

#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    /// The feature file's name without its extension, such as `Repeat`.
    pub feature: String,
    pub name: String,
    /// Its own and its feature's, without the `@`.
    pub tags: Vec<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Graph(String),
    Initializer(String),
    Parameter {
        name: String,
        notation: String,
    },
    SideEffect {
        name: String,
        notation: String,
    },
    Traversal(String),
    IterateToList,
    IterateNext,
    Expect(Expectation),
    ExpectError(Option<ExpectedMessage>),
    ExpectGraphCount {
        count: usize,
        query: String,
    },
    /// The scenario only records that Gherkin cannot express a test.
    Placeholder,
}

/// What a result must be. Rows and trees are in the suite's notation.
#[derive(Clone, Debug, PartialEq)]
pub enum Expectation {
    Unordered(Vec<String>),
    Ordered(Vec<String>),
    /// Each result is one of these.
    Among(Vec<String>),
    Count(usize),
    Tree(String),
    /// All the vertices or all the edges of a graph.
    Subgraph {
        of_edges: bool,
        rows: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExpectedMessage {
    /// `containing`, `starting` or `ending`.
    pub position: String,
    pub text: String,
}

impl Scenario {
    /// Every piece of Gremlin in it.
    pub fn queries(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| match step {
            Step::Initializer(query) | Step::Traversal(query) | Step::ExpectGraphCount { query, .. } => Some(&**query),
            _ => None,
        })
    }
}

pub fn scenarios(feature: &str, text: &str) -> Result<Vec<Scenario>> {
    let mut scenarios: Vec<Scenario> = Vec::new();
    let (mut feature_tags, mut tags) = (Vec::new(), Vec::new());
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next().map(str::trim) {
        match line.split_once(' ').unwrap_or((line, "")) {
            _ if line.is_empty() || line.starts_with('#') => {}
            _ if line.starts_with('@') => {
                tags.extend(line.split_whitespace().map(|tag| tag.trim_start_matches('@').to_owned()));
            }
            ("Feature:", _) => feature_tags = std::mem::take(&mut tags),
            ("Scenario:", name) => {
                let tags = [feature_tags.clone(), std::mem::take(&mut tags)].concat();
                scenarios.push(Scenario { feature: feature.into(), name: name.trim().into(), tags, steps: Vec::new() });
            }
            ("Given" | "When" | "Then" | "And", sentence) => {
                let step = step(sentence.trim(), &mut lines).with_context(|| format!("in the step `{line}`"))?;
                scenarios.last_mut().context("a step comes before any scenario")?.steps.push(step);
            }
            _ => bail!("the line `{line}` is not Gherkin that this runner knows"),
        }
    }
    Ok(scenarios)
}

fn step(sentence: &str, lines: &mut Peekable<Lines>) -> Result<Step> {
    let quoted = sentence.split_once('"').and_then(|(words, rest)| Some((words, rest.strip_suffix('"')?)));
    let (words, quoted) = quoted.unwrap_or((sentence, ""));
    let quoted = quoted.replace("\\\"", "\"");
    Ok(match words.split_whitespace().collect::<Vec<_>>()[..] {
        ["the", name, "graph"] => Step::Graph(name.into()),
        ["the", "graph", "initializer", "of"] => Step::Initializer(block(lines)?),
        ["using", "the", "parameter", name, "defined", "as"] => Step::Parameter { name: name.into(), notation: quoted },
        ["using", "the", "side", "effect", name, "defined", "as"] => {
            Step::SideEffect { name: name.into(), notation: quoted }
        }
        ["the", "traversal", "of"] => Step::Traversal(block(lines)?),
        ["iterated", "to", "list"] => Step::IterateToList,
        ["iterated", "next"] => Step::IterateNext,
        ["the", "result", "should", ref rest @ ..] => Step::Expect(match rest {
            ["be", "unordered"] => Expectation::Unordered(rows(lines)),
            ["be", "ordered"] => Expectation::Ordered(rows(lines)),
            ["be", "of"] => Expectation::Among(rows(lines)),
            ["be", "empty"] => Expectation::Count(0),
            ["have", "a", "count", "of", count] => Expectation::Count(count.parse()?),
            ["be", "a", "tree", ..] => Expectation::Tree(block(lines)?),
            ["be", "a", "subgraph", ..] => Expectation::Subgraph {
                of_edges: lines.peek().is_some_and(|header| header.contains("edges")),
                rows: rows(lines),
            },
            _ => bail!("unknown expectation"),
        }),
        ["the", "graph", "should", "return", count, "for", "count", "of"] => {
            Step::ExpectGraphCount { count: count.parse()?, query: quoted }
        }
        ["the", "traversal", "will", "raise", "an", "error"] => Step::ExpectError(None),
        ["the", "traversal", "will", "raise", "an", "error", "with", "message", position, "text", "of"] => {
            Step::ExpectError(Some(ExpectedMessage { position: position.into(), text: quoted }))
        }
        ["an", "unsupported", "test"] => Step::Placeholder,
        ["nothing", "should", "happen", "because"] => block(lines).map(|_reason| Step::Placeholder)?,
        _ => bail!("unknown step"),
    })
}

/// The text between triple quotes, less the indent of the quotes.
fn block(lines: &mut Peekable<Lines>) -> Result<String> {
    const QUOTES: &str = "\"\"\"";
    let opening = lines.find(|line| !matches!(line.trim_start().chars().next(), None | Some('#')));
    let indent = opening.and_then(|line| line.find(QUOTES)).context("expected triple quotes")?;
    let inside = lines.take_while(|line| line.trim() != QUOTES);
    let dedented = inside.map(|line| &line[line.bytes().take(indent).take_while(|&byte| byte == b' ').count()..]);
    Ok(dedented.collect::<Vec<_>>().join("\n"))
}

/// The cells of a table of one column, less its heading.
fn rows(lines: &mut Peekable<Lines>) -> Vec<String> {
    let in_table = |line: &&str| matches!(line.trim_start().chars().next(), None | Some('|' | '#'));
    let cells = std::iter::from_fn(|| lines.next_if(in_table)).filter_map(|line| line.trim().strip_prefix('|'));
    let unescaped = |part: &str| part.replace("\\|", "|").replace("\\n", "\n");
    let cell = |row: &str| row.trim_end_matches('|').trim().split("\\\\").map(unescaped).collect::<Vec<_>>().join("\\");
    cells.skip(1).map(cell).collect()
}
