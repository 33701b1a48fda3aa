//! Reads bytecode, predicates and strategies.

use smol_str::SmolStr;
use yanus_graph_codec::Value;
use yanus_gremlin_lang::{Arg, Bytecode, Instruction, Predicate, Strategy};

use super::node::{Form, Node, Result};
use crate::spelling::{self, simple_name};

impl Node<'_> {
    /// A value that may also be a part of a traversal.
    pub(super) fn arg(self) -> Result<Arg> {
        let node = self.deeper()?;
        let (name, body) = match node.form()? {
            Form::Object(object) => {
                return Ok(Arg::map(object.each(Node::arg)?.into_iter().map(|(key, arg)| (key.into(), arg)).collect()));
            }
            Form::Typed(name, body) if body.text != "null" => (name, body),
            form => return node.value_in(form).map(Arg::Value),
        };
        Ok(match name.as_str() {
            "g:Bytecode" => {
                let object = body.object()?;
                let calls = |name| object.optional(name, |all| all.each(Self::instruction));
                Bytecode { sources: calls("source")?, steps: calls("step")? }.into()
            }
            "g:P" | "g:TextP" | "janusgraph:JanusGraphP" => body.predicate()?.into(),
            "g:Class" => spelling::class(&body.string()?),
            "g:Binding" => body.object()?.required("value")?.arg()?,
            "g:Map" => {
                let entries = body.pairs()?.into_iter().map(|[key, arg]| Ok((key.value()?, arg.arg()?)));
                Arg::map(entries.collect::<Result<_>>()?)
            }
            _ if name.ends_with("Strategy") => body.strategy(name.trim_start_matches("g:"))?.into(),
            _ => node.value_in(Form::Typed(name, body))?.into(),
        })
    }

    pub(super) fn named_args(self) -> Result<Vec<(SmolStr, Arg)>> {
        self.map()?.each(Self::arg)
    }

    fn instruction(self) -> Result<Instruction> {
        let parts = self.array()?;
        let (name, args) = parts.split_first().ok_or_else(|| self.error("an instruction has no name"))?;
        Ok(spelling::instruction(&name.string()?, args.iter().map(|node| node.arg()).collect::<Result<_>>()?))
    }

    fn predicate(self) -> Result<Predicate> {
        let object = self.object()?;
        let name = object.required("predicate")?.string()?;
        let Some(value) = object.get("value") else {
            return Ok(Predicate { name: name.into(), args: vec![Value::Null.into()] });
        };
        let spread = matches!(name.as_str(), "and" | "or" | "within" | "without" | "between" | "inside" | "outside");
        let args = match value.form()? {
            Form::Array if spread => value.each(Self::arg)?,
            Form::Typed(kind, items) if spread && (kind == "g:List" || kind == "g:Set") => items.each(Self::arg)?,
            _ => vec![value.arg()?],
        };
        Ok(Predicate { name: name.into(), args })
    }

    /// Since 3.8 the settings are under `conf`, beside the class. Before, they are the whole body.
    fn strategy(self, name: &str) -> Result<Strategy> {
        let map = self.map()?;
        let Some(class) = map.get("fqcn") else {
            return Ok(Strategy { name: name.into(), settings: map.each(Self::arg)? });
        };
        let name = if name == "TraversalStrategy" { simple_name(&class.string()?) } else { name.into() };
        Ok(Strategy { name, settings: map.optional("conf", Self::named_args)? })
    }
}
