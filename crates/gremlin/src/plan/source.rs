//! The calls that configure `g`.

use indexmap::IndexMap;
use yanus_graph_codec::{Operator, Token, Value};
use yanus_gremlin_lang::{Arg, Bytecode};

use super::strategies::Settings;
use super::{Call, Compiler};
use crate::Result;
use crate::exec::SideEffect;

impl Compiler {
    pub(super) fn configure(&mut self, bytecode: &Bytecode) -> Result<()> {
        // A strategy replaces an earlier one of its name.
        let mut strategies = IndexMap::new();
        for call in bytecode.sources.iter().map(Call::from) {
            let operator = |args: &[Arg]| match args {
                [] => Ok(None),
                [Arg::Value(Value::Token(Token::Operator(operator)))] => Ok(Some(*operator)),
                _ => Err(call.takes("an operator after its value, or nothing")),
            };
            match (call.name, call.args) {
                ("withSideEffect", [name, value, reducer @ ..]) => {
                    let (value, reducer) = (call.value(value)?.clone(), operator(reducer)?.unwrap_or(Operator::AddAll));
                    self.side_effects.insert(call.string(name)?, SideEffect { value, reducer });
                }
                ("withSack", [value, merger @ ..]) => {
                    (self.sacks.initial, self.sacks.merger) = (call.value(value)?.clone(), operator(merger)?);
                }
                ("withBulk", [Arg::Value(Value::Bool(counts))]) => self.sacks.single_bulk = !counts,
                // Options are for the server to read, and paths are kept wherever they are needed.
                ("with" | "withPath", _) => {}
                ("withStrategies" | "withoutStrategies", named) => {
                    for strategy in named {
                        let settings = match strategy {
                            Arg::Strategy(strategy) => {
                                Settings { name: strategy.name.clone(), all: &strategy.settings }
                            }
                            other => Settings { name: call.string(other)?, all: &[] },
                        };
                        strategies.insert(settings.name.clone(), (call.name == "withStrategies").then_some(settings));
                    }
                }
                _ => return Err(call.unsupported()),
            }
        }
        self.strategies.adopt(&strategies, bytecode)
    }
}
