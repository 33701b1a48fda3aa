//! Which scenarios apply, which write, and which must not be unsupported.

use yanus_graph_codec::Value;
use yanus_gremlin_lang::{Arg, Bytecode, Parameters, parse};

use super::feature::{Scenario, Step};

/// Tags of scenarios that need what Yanus is not meant to have.
const NOT_APPLICABLE: &[(&str, &str)] = &[
    ("GraphComputerOnly", "needs a graph computer"),
    ("TinkerServiceRegistry", "calls TinkerGraph's own services"),
    ("StepRead", "reads the server's files"),
    ("AllowNullPropertyValues", "stores null properties"),
];

/// A scenario made only of these steps has to pass.
const EVERYDAY_STEPS: &str = "V E inject out in both outE inE bothE outV inV bothV otherV to toE toV \
    has hasId hasKey hasLabel hasNot hasValue is and or not filter where as by with select project \
    id label key value constant identity values properties valueMap elementMap propertyMap \
    order dedup limit range skip tail group groupCount count sum min max mean fold unfold \
    union coalesce choose option repeat times until emit loops path simplePath addV addE from property drop";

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

pub fn is_everyday(query: &Bytecode) -> bool {
    fn argument(arg: &Arg) -> bool {
        match arg {
            Arg::Value(_) => true,
            Arg::Traversal(child) => is_everyday(child),
            Arg::Predicate(predicate) => predicate.args.iter().all(argument),
            Arg::Map(entries) => entries.iter().all(|(_, arg)| argument(arg)),
            Arg::Strategy(_) => false,
        }
    }
    let listed = |name: &str| EVERYDAY_STEPS.split_whitespace().any(|everyday| everyday == name);
    query.sources.is_empty() && query.steps.iter().all(|step| listed(&step.name) && step.args.iter().all(argument))
}
