//! The steps. Each file holds one family: its arguments, its traits and its work.

pub(crate) mod access;
pub(crate) mod barrier;
pub(crate) mod branch;
pub(crate) mod centric;
pub(crate) mod chance;
pub(crate) mod collections;
pub(crate) mod convert;
pub(crate) mod dates;
pub(crate) mod dedup;
pub(crate) mod expand;
pub(crate) mod filter;
pub(crate) mod format;
pub(crate) mod formula;
pub(crate) mod group;
pub(crate) mod has;
pub(crate) mod inject;
pub(crate) mod lists;
pub(crate) mod map;
pub(crate) mod math;
pub(crate) mod merge;
pub(crate) mod operator;
pub(crate) mod order;
pub(crate) mod path;
pub(crate) mod pattern;
pub(crate) mod properties;
pub(crate) mod range;
pub(crate) mod reduce;
pub(crate) mod repeat;
pub(crate) mod sack;
pub(crate) mod scan;
pub(crate) mod select;
pub(crate) mod service;
pub(crate) mod side_effect;
pub(crate) mod source;
pub(crate) mod text;
pub(crate) mod tree;
pub(crate) mod write;

/// Within `impl Step`: the traits of a step that is its own [`crate::exec::Transform`].
macro_rules! transform {
    (|$step:ident| $traits:expr) => {
        fn traits(&self) -> $crate::plan::Traits {
            let $step = self;
            $traits
        }

        fn start<'p>(&'p self, _: &$crate::exec::Run<'_>, _: &$crate::exec::Scope) -> $crate::exec::Runner<'p> {
            $crate::exec::Runner::Transform(self)
        }
    };
    ($traits:expr) => {
        $crate::steps::transform!(|_step| $traits);
    };
}

/// What nearly every step needs.
mod prelude {
    pub(super) use async_trait::async_trait;
    pub(super) use smol_str::SmolStr;
    pub(super) use yanus_graph_codec::Value;

    pub(super) use super::transform;
    pub(super) use crate::exec::{Batch, Event, Flow, Held, Operator, Run, Runner, Scope, Transform, Traverser};
    pub(super) use crate::plan::{By, Call, Compiler, Plan, Step, Traits};
    pub(super) use crate::{GremlinError, Result};
}

pub(super) use transform;
