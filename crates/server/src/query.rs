//! From a request to what it asks for: a traversal, its graph, and its options.

use std::num::NonZeroUsize;
use std::time::Duration;

use yanus_graph::Graph;
use yanus_graph_codec::{ConversionError, Value};
use yanus_graph_io::message::{Request, Status};
use yanus_gremlin::Options;
use yanus_gremlin_lang::{Arg, Bytecode, Parameters, parse};

use crate::failure::Failure;
use crate::login::Caller;
use crate::server::Shared;

pub(crate) struct Query<'a> {
    pub graph: &'a Graph,
    pub bytecode: Bytecode,
    pub form: Form,
    pub options: Options,
    pub results_per_response: NonZeroUsize,
}

/// How the traversal was sent, which decides the shape of its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Bytecode,
    Script,
}

impl<'a> Query<'a> {
    pub fn of_request(mut request: Request, caller: &Caller, shared: &'a Shared) -> Result<Self, Failure> {
        let gremlin = request.args.iter().position(|(name, _)| name == "gremlin");
        let gremlin = gremlin.map(|place| request.args.remove(place).1);
        let (form, bytecode) = match (request.processor.as_str(), request.op.as_str(), gremlin) {
            ("session", ..) => return Err(Failure::invalid(NO_SESSIONS)),
            ("traversal", "bytecode", Some(Arg::Traversal(bytecode))) => (Form::Bytecode, bytecode),
            ("traversal", "bytecode", _) => return Err(Failure::invalid("the argument `gremlin` must be bytecode")),
            ("", "eval", Some(Arg::Value(Value::String(text)))) => (Form::Script, script(&text, &request)?),
            ("", "eval", _) => return Err(Failure::invalid("the argument `gremlin` must be a string")),
            (processor, op, _) => {
                let message = format!("the processor `{processor:.60}` has no operation `{op:.60}`");
                return Err(Failure::new(Status::MALFORMED_REQUEST, message));
            }
        };
        if let Some(reason) = caller.read_only.filter(|_| yanus_gremlin::writes(&bytecode)) {
            return Err(Failure::new(Status::FORBIDDEN, reason));
        }
        let mut query = Self {
            graph: graph(&request, shared)?,
            bytecode: Bytecode::default(),
            form,
            options: shared.options.query.clone(),
            results_per_response: shared.options.results_per_response,
        };
        let requested = request.args.iter().map(|(name, arg)| (name.as_str(), arg));
        requested.chain(source_options(&bytecode)).try_for_each(|(name, arg)| query.set(name, arg))?;
        Ok(Self { bytecode, ..query })
    }

    /// For the log.
    pub fn excerpt(&self) -> String {
        format!("{:.1000}", self.bytecode.to_string())
    }

    /// Other names are passed over: drivers send some that mean nothing here.
    fn set(&mut self, name: &str, arg: &Arg) -> Result<(), Failure> {
        match name {
            "batchSize" => {
                self.results_per_response = NonZeroUsize::new(plain(name, arg)?)
                    .ok_or_else(|| Failure::invalid("the argument `batchSize` must be at least 1"))?
            }
            "evaluationTimeout" | "scriptEvaluationTimeout" => {
                // Zero means none, and so does a time too far off for a clock to hold.
                let timeout = Duration::from_millis(plain(name, arg)?);
                self.options.timeout = (!timeout.is_zero() && timeout.as_secs() <= u32::MAX.into()).then_some(timeout);
            }
            "materializeProperties" => {
                self.options.with_properties = match plain::<String>(name, arg)?.as_str() {
                    "all" => true,
                    "tokens" => false,
                    _ => {
                        return Err(Failure::invalid("the argument `materializeProperties` must be `all` or `tokens`"));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

const NO_SESSIONS: &str = "sessions and g.tx() are not supported; each request is one transaction, so put writes that belong together in one traversal";

fn script(text: &str, request: &Request) -> Result<Bytecode, Failure> {
    let language: Option<String> = argument(request, "language")?;
    if let Some(other) = language.filter(|language| language != "gremlin-groovy" && language != "gremlin-lang") {
        return Err(Failure::invalid(format!("the language `{other:.60}` is not supported; use `gremlin-lang`")));
    }
    let bindings: Parameters = argument(request, "bindings")?.unwrap_or_default();
    parse(text, &bindings).map_err(|error| Failure::new(Status::EVALUATION_ERROR, error))
}

fn graph<'a>(request: &Request, shared: &'a Shared) -> Result<&'a Graph, Failure> {
    let aliases: std::collections::HashMap<String, String> = argument(request, "aliases")?.unwrap_or_default();
    // Falling back to `g` here could send a write to another graph than the client meant.
    if !aliases.is_empty() && !aliases.contains_key("g") {
        return Err(Failure::invalid("the argument `aliases` must say which traversal source `g` stands for"));
    }
    let name = aliases.get("g").map_or("g", String::as_str);
    shared.graphs.get(name).ok_or_else(|| {
        let known: Vec<_> = shared.graphs.keys().map(String::as_str).collect();
        Failure::invalid(format!("there is no traversal source `{name:.60}`; the server has: {}", known.join(", ")))
    })
}

/// What `g.with(name, value)` set, in text or as drivers send it.
fn source_options(bytecode: &Bytecode) -> Vec<(&str, &Arg)> {
    let mut options = Vec::new();
    for source in &bytecode.sources {
        if let ("with", [Arg::Value(Value::String(name)), value]) = (source.name.as_str(), source.args.as_slice()) {
            options.push((name.as_str(), value));
        }
        for arg in &source.args {
            if let Arg::Strategy(strategy) = arg
                && strategy.name == "OptionsStrategy"
            {
                options.extend(strategy.settings.iter().map(|(name, value)| (name.as_str(), value)));
            }
        }
    }
    options
}

fn argument<T: TryFrom<Value, Error = ConversionError>>(request: &Request, wanted: &str) -> Result<Option<T>, Failure> {
    let found = request.args.iter().find(|(name, arg)| name == wanted && !matches!(arg, Arg::Value(Value::Null)));
    found.map(|(name, arg)| plain(name, arg)).transpose()
}

fn plain<T: TryFrom<Value, Error = ConversionError>>(name: &str, arg: &Arg) -> Result<T, Failure> {
    let Arg::Value(value) = arg else {
        return Err(Failure::invalid(format!("the argument `{name}` may hold only plain values")));
    };
    T::try_from(value.clone()).map_err(|error| Failure::invalid(format!("in the argument `{name}`: {error}")))
}
