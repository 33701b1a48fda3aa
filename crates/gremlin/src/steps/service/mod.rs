//! `call()`: the services that Yanus adds to Gremlin. Each takes one map of parameters.

mod compare_and_set;
mod create_index;
mod page;
mod parameters;
mod rank;

use yanus_gremlin_lang::{Arg, Instruction};

use self::parameters::Parameters;
use super::inject::Inject;
use super::prelude::*;

type Add = fn(&mut Plan, &mut Parameters, &mut Compiler) -> Result<()>;

/// Each service, whether it changes anything, and what compiles it.
const SERVICES: &[(&str, bool, Add)] = &[
    ("yanus.compareAndSet", true, compare_and_set::add),
    ("yanus.createIndex", true, create_index::add),
    ("yanus.nearest", false, rank::add_nearest),
    ("yanus.page", false, page::add),
    ("yanus.search", false, rank::add_search),
];

/// Whether the call is to a service that changes the graph or its schema.
pub(crate) fn changes_graph(call: &Instruction) -> bool {
    let name = if let Some(Arg::Value(name)) = call.args.first() { name.as_str() } else { None };
    call.name == "call" && SERVICES.iter().any(|&(own, changes, _)| changes && Some(own) == name)
}

/// Compiles `call()`, with the `with()` calls that follow it as further parameters.
pub(crate) fn add_call(
    plan: &mut Plan,
    call: Call<'_>,
    options: &[Instruction],
    is_start: bool,
    compiler: &mut Compiler,
) -> Result<()> {
    let names = || SERVICES.iter().map(|&(name, ..)| name);
    let name = call.args.first().map(|name| call.string(name)).transpose()?;
    let Some(name) = name.filter(|name| name != "--list") else {
        let names: Vec<Arg> = names().map(|name| Arg::Value(name.into())).collect();
        plan.push(Inject::compile(Call { name: "inject", args: &names }, is_start, false, compiler)?);
        return Ok(());
    };
    let Some(&(name, _, add)) = SERVICES.iter().find(|(own, ..)| *own == name) else {
        return Err(GremlinError::Invalid(format!(
            "there is no service {name}; there are {}",
            names().collect::<Vec<_>>().join(", ")
        )));
    };
    let mut parameters = Parameters::gather(name, &call.args[1..], options)?;
    add(plan, &mut parameters, compiler)?;
    parameters.finish()
}
