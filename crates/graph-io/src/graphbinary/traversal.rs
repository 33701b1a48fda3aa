//! Reads and writes bytecode, predicates and strategies.

use smol_str::SmolStr;
use yanus_graph_codec::Value;
use yanus_gremlin_lang::{Arg, Bytecode, Instruction, Predicate, Strategy};

use super::code::*;
use super::reader::{Reader, Result};
use super::writer::{self, Writer};
use crate::spelling::{self, simple_name};

const TEXT_PREDICATES: [&str; 8] = [
    "containing",
    "notContaining",
    "startingWith",
    "notStartingWith",
    "endingWith",
    "notEndingWith",
    "regex",
    "notRegex",
];

impl Reader<'_> {
    /// A full value that may also be a part of a traversal.
    pub(super) fn arg(&mut self) -> Result<Arg> {
        if let Some(predicate) = self.custom_predicate()? {
            return Ok(predicate.into());
        }
        let mut ahead = *self;
        let read: fn(&mut Self) -> Result<Arg> = match ahead.array()? {
            [BYTECODE, PRESENT] => |reader| reader.bytecode().map(Arg::Traversal),
            [P | TEXT_P, PRESENT] => |reader| reader.predicate().map(Arg::Predicate),
            [STRATEGY, PRESENT] => |reader| {
                Ok(Arg::Strategy(Strategy { name: simple_name(reader.string()?), settings: reader.named_args()? }))
            },
            [CLASS, PRESENT] => |reader| reader.string().map(spelling::class),
            [BINDING, PRESENT] => |reader| reader.string().and_then(|_| reader.arg()),
            [MAP, PRESENT] => |reader| reader.items(|reader| Ok((reader.value()?, reader.arg()?))).map(Arg::map),
            _ => return self.value().map(Arg::Value),
        };
        *self = ahead;
        self.nested(read)
    }

    /// A bare map whose keys are strings.
    pub(super) fn named_args(&mut self) -> Result<Vec<(SmolStr, Arg)>> {
        self.items(|reader| Ok((reader.typed()?, reader.arg()?)))
    }

    fn bytecode(&mut self) -> Result<Bytecode> {
        Ok(Bytecode { steps: self.items(Self::instruction)?, sources: self.items(Self::instruction)? })
    }

    fn instruction(&mut self) -> Result<Instruction> {
        Ok(spelling::instruction(self.string()?, self.items(Self::arg)?))
    }

    fn predicate(&mut self) -> Result<Predicate> {
        let name = self.string()?;
        let args = match name {
            "and" | "or" => self.operands(name)?,
            "not" | "within" | "without" | "between" | "inside" | "outside" => self.items(Self::arg)?,
            _ if self.eat(&1i32.to_be_bytes()) => vec![self.arg()?],
            // Drivers spread a collection over the arguments. One of one item cannot be told from that item.
            _ => vec![Value::list(self.items::<_, Vec<_>>(Self::value)?).into()],
        };
        Ok(Predicate { name: name.into(), args })
    }

    /// Some drivers nest `a.or(b).or(c)`. Reading it flat keeps a chain's length from counting as depth.
    fn operands(&mut self, connective: &str) -> Result<Vec<Arg>> {
        let same = [&[P, PRESENT][..], &(connective.len() as i32).to_be_bytes(), connective.as_bytes()].concat();
        let mut operands = Vec::new();
        let mut unread = self.count()?;
        while unread > 0 {
            unread -= 1;
            if self.eat(&same) {
                unread = unread.saturating_add(self.count()?);
            } else {
                operands.push(self.arg()?);
            }
        }
        Ok(operands)
    }
}

impl Writer<'_> {
    pub(super) fn arg(&mut self, arg: &Arg) -> writer::Result {
        match arg {
            Arg::Value(value) => self.value(value),
            Arg::Traversal(Bytecode { sources, steps }) => {
                self.start(BYTECODE).items(steps, Self::instruction)?;
                self.items(sources, Self::instruction)
            }
            Arg::Predicate(Predicate { name, args }) => {
                let on_text = TEXT_PREDICATES.contains(&name.as_str());
                self.start(if on_text { TEXT_P } else { P }).string(name).items(args, Self::arg)
            }
            Arg::Strategy(strategy) => self.start(STRATEGY).string(&strategy.name).named_args(&strategy.settings),
            Arg::Map(entries) => self.start(MAP).items(entries, |writer, (key, arg)| writer.keyed_arg(key, arg)),
        }
    }

    pub(super) fn named_args(&mut self, args: &[(SmolStr, Arg)]) -> writer::Result {
        self.items(args, |writer, (name, arg)| writer.keyed_arg(&name.into(), arg))
    }

    fn keyed_arg(&mut self, key: &Value, arg: &Arg) -> writer::Result {
        self.value(key)?;
        self.arg(arg)
    }

    fn instruction(&mut self, instruction: &Instruction) -> writer::Result {
        self.string(&instruction.name).items(&instruction.args, Self::arg)
    }
}
