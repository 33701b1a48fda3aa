//! The calls that configure `g`.

use yanus_graph_codec::{Operator, Token, Value};
use yanus_gremlin_lang::{Arg, Bytecode};

use super::{Call, Compiler, writes};
use crate::exec::SideEffect;
use crate::{GremlinError, Result};

/// TinkerPop's own optimizations. They change no answer, so asking for or against one does nothing here.
const OPTIMIZATIONS: [&str; 16] = [
    "AdjacentToIncidentStrategy",
    "ByModulatorOptimizationStrategy",
    "CountStrategy",
    "EarlyLimitStrategy",
    "FilterRankingStrategy",
    "GValueReductionStrategy",
    "IdentityRemovalStrategy",
    "IncidentToAdjacentStrategy",
    "InlineFilterStrategy",
    "LazyBarrierStrategy",
    "MatchPredicateStrategy",
    "OrderLimitStrategy",
    "PathProcessorStrategy",
    "PathRetractionStrategy",
    "RepeatUnrollStrategy",
    "OptionsStrategy",
];

impl Compiler {
    pub(super) fn configure(&mut self, call: Call<'_>, bytecode: &Bytecode) -> Result<()> {
        match (call.name, call.args) {
            ("withSideEffect", [name, value, reducer @ ..]) => {
                let reducer = match reducer {
                    [] => Operator::AddAll,
                    [Arg::Value(Value::Token(Token::Operator(reducer)))] => *reducer,
                    _ => return Err(call.takes("a name, a value and an optional operator")),
                };
                self.side_effects.insert(call.string(name)?, SideEffect { value: call.value(value)?.clone(), reducer });
                Ok(())
            }
            // Options are for the server to read, and paths are kept wherever they are needed.
            ("with" | "withPath", _) => Ok(()),
            ("withStrategies" | "withoutStrategies", strategies) => strategies.iter().try_for_each(|strategy| {
                let name = match strategy {
                    Arg::Strategy(strategy) => strategy.name.clone(),
                    other => call.string(other)?,
                };
                match name.as_str() {
                    "ReadOnlyStrategy" if call.name == "withStrategies" && writes(bytecode) => {
                        Err(GremlinError::Invalid(
                            "The provided traversal has a mutating step and thus is not read only".into(),
                        ))
                    }
                    name if name == "ReadOnlyStrategy" || OPTIMIZATIONS.contains(&name) => Ok(()),
                    name => Err(GremlinError::Unsupported(name.into())),
                }
            }),
            _ => Err(call.unsupported()),
        }
    }
}
