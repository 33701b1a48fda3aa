//! The parser, the text form and the builder, through the public API.

mod builder;
mod errors;
mod literals;
mod queries;

use yanus_gremlin_lang::{Bytecode, Parameters, parse};

/// Parses a query, and checks that its text form parses to the same.
fn parsed(text: &str) -> Bytecode {
    let parse = |text: &str| parse(text, &Parameters::new()).unwrap_or_else(|error| panic!("{error}"));
    let query = parse(text);
    assert_eq!(parse(&query.to_string()), query, "{text} was displayed as {query}");
    query
}
