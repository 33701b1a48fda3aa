//! From a request to what it asks for: bytecode or a script, its graph, and its options.

use std::collections::HashMap;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::time::Duration;

use yanus_graph_codec::Value;
use yanus_graph_io::message::Request;
use yanus_gremlin::{Options, Results};
use yanus_gremlin_lang::{Arg, Bytecode, Parameters, parse};
use yanus_script::{Script, ScriptError, Session};

use crate::ServerOptions;
use crate::failure::Failure;

pub(crate) struct Query {
    pub work: Work,
    /// The traversal source that `g` stands for, if the request names one.
    pub source: Option<String>,
    pub options: Options,
    pub results_per_response: NonZeroUsize,
}

pub(crate) enum Work {
    Bytecode(Bytecode),
    Script { text: String, bindings: Parameters, manages_transaction: bool },
}

impl Query {
    pub fn of_request(mut request: Request, defaults: &ServerOptions) -> Result<Self, Failure> {
        let gremlin = request.args.iter().position(|(name, _)| name == "gremlin");
        let gremlin = gremlin.map(|place| request.args.remove(place).1);
        let work = match (request.processor.as_str(), request.op.as_str(), gremlin) {
            ("traversal" | "session", "bytecode", Some(Arg::Traversal(bytecode))) => Work::Bytecode(bytecode),
            ("traversal" | "session", "bytecode", _) => {
                return Err(Failure::invalid("the argument `gremlin` must be bytecode"));
            }
            ("" | "session", "eval", Some(Arg::Value(Value::String(text)))) => script(&text, &request)?,
            ("" | "session", "eval", _) => return Err(Failure::invalid("the argument `gremlin` must be a string")),
            (processor, op, _) => {
                return Err(Failure::malformed(format!("the processor `{processor:.60}` has no operation `{op:.60}`")));
            }
        };
        let parsed;
        let configured = match &work {
            Work::Bytecode(bytecode) => source_options(bytecode),
            Work::Script { text, bindings, .. } => {
                parsed = text.contains("with").then(|| parse(text, bindings).ok()).flatten();
                parsed.as_ref().map(source_options).unwrap_or_default()
            }
        };
        let mut query = Self {
            work: Work::Bytecode(Bytecode::default()),
            source: source(&request)?,
            options: defaults.query.clone(),
            results_per_response: defaults.results_per_response,
        };
        let requested = request.args.iter().map(|(name, arg)| (name.as_str(), arg));
        requested.chain(configured).try_for_each(|(name, arg)| query.set(name, arg))?;
        Ok(Self { work, ..query })
    }

    /// As a transaction of its own.
    pub async fn run_once(&self, session: &Session) -> Result<Results, ScriptError> {
        match &self.work {
            Work::Bytecode(bytecode) => session.run_once(bytecode, &self.options).await,
            Work::Script { text, bindings, .. } => session.eval_once(text, bindings, &self.options).await,
        }
    }

    pub async fn run_in(&self, session: &mut Session) -> Result<Results, ScriptError> {
        match &self.work {
            Work::Bytecode(bytecode) => session.run(bytecode, &self.options).await,
            Work::Script { text, bindings, manages_transaction: true } => {
                session.eval_and_commit(text, bindings, &self.options).await
            }
            Work::Script { text, bindings, .. } => session.eval(text, bindings, &self.options).await,
        }
    }

    /// Which of the server's `sources` a script calls by name, if it has no use for `g` and `graph`.
    pub fn named_source<'s>(&self, sources: impl Iterator<Item = &'s String>) -> Option<&'s str> {
        let Work::Script { text, bindings, .. } = &self.work else { return None };
        let is_candidate = |name: &&String| *name != "g" && text.contains(*name) && !bindings.contains_key(*name);
        let mut candidates = sources.filter(is_candidate).peekable();
        candidates.peek()?;
        let script = Script::parse(text).ok().filter(|script| !script.uses("g") && !script.uses("graph"))?;
        candidates.find(|name| script.uses(name)).map(String::as_str)
    }

    pub fn is_script(&self) -> bool {
        matches!(self.work, Work::Script { .. })
    }

    /// For the log.
    pub fn excerpt(&self) -> String {
        match &self.work {
            Work::Bytecode(bytecode) => format!("{:.1000}", bytecode.to_string()),
            Work::Script { text, .. } => format!("{text:.1000}"),
        }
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

fn script(text: &str, request: &Request) -> Result<Work, Failure> {
    let language: Option<String> = argument(request, "language")?;
    if let Some(other) = language.filter(|language| language != "gremlin-groovy" && language != "gremlin-lang") {
        return Err(Failure::invalid(format!("the language `{other:.60}` is not supported; use `gremlin-lang`")));
    }
    Ok(Work::Script {
        text: text.to_owned(),
        bindings: argument(request, "bindings")?.unwrap_or_default(),
        manages_transaction: argument(request, "manageTransaction")?.unwrap_or_default(),
    })
}

fn source(request: &Request) -> Result<Option<String>, Failure> {
    let mut aliases: HashMap<String, String> = argument(request, "aliases")?.unwrap_or_default();
    // Falling back to `g` here could send a write to another graph than the client meant.
    if !aliases.is_empty() && !aliases.contains_key("g") {
        return Err(Failure::invalid("the argument `aliases` must say which traversal source `g` stands for"));
    }
    Ok(aliases.remove("g"))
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

pub(crate) fn argument<T: TryFrom<Value, Error: Display>>(
    request: &Request,
    wanted: &str,
) -> Result<Option<T>, Failure> {
    let found = request.args.iter().find(|(name, arg)| name == wanted && !matches!(arg, Arg::Value(Value::Null)));
    found.map(|(name, arg)| plain(name, arg)).transpose()
}

fn plain<T: TryFrom<Value, Error: Display>>(name: &str, arg: &Arg) -> Result<T, Failure> {
    let Arg::Value(value) = arg else {
        return Err(Failure::invalid(format!("the argument `{name}` may hold only plain values")));
    };
    T::try_from(value.clone()).map_err(|error| Failure::invalid(format!("in the argument `{name}`: {error}")))
}
