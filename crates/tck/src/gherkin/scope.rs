//! Which scenarios apply, and which write.

use yanus_graph_codec::Value;
use yanus_gremlin_lang::{Parameters, parse};

use super::feature::{Scenario, Step};

/// Tags of scenarios that need what Yanus is not meant to have.
const NOT_APPLICABLE: &[(&str, &str)] = &[
    ("GraphComputerOnly", "needs a graph computer"),
    ("TinkerServiceRegistry", "calls TinkerGraph's own services"),
    ("StepRead", "reads the server's files"),
    ("AllowNullPropertyValues", "stores null properties"),
];

/// Why a scenario does not apply, if it does not.
pub fn exclusion(scenario: &Scenario) -> Option<&'static str> {
    let tagged = |tag: &str| scenario.tags.iter().any(|own| own == tag);
    if scenario.steps.contains(&Step::Placeholder) {
        return Some("is a placeholder");
    }
    if scenario.steps.iter().any(|step| matches!(step, Step::Parameter { notation, .. } if notation.starts_with("c[")))
    {
        return Some("has a Groovy lambda");
    }
    NOT_APPLICABLE.iter().find(|(tag, _)| tagged(tag)).map(|&(_, reason)| reason)
}

pub fn may_write(scenario: &Scenario) -> bool {
    // Values are not known before the graph is, and do not matter here.
    let parameters = Parameters::from_iter(scenario.steps.iter().filter_map(|step| match step {
        Step::Parameter { name, .. } => Some((name.clone(), Value::Null)),
        _ => None,
    }));
    scenario.queries().any(|query| parse(query, &parameters).map_or(true, |query| yanus_gremlin::writes(&query)))
}
