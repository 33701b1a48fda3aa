//! Which step each name stands for.

use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{Direction, Operator, T, Token, Value};

use super::{By, Call, Compiler, Plan};
use crate::Result;
use crate::exec::PropertyForm;
use crate::steps::barrier::Gather;
use crate::steps::branch::Branch;
use crate::steps::collections::{self, Unfold};
use crate::steps::dedup::Dedup;
use crate::steps::expand::{EdgeEnds, Expand, Target};
use crate::steps::filter::{Condition, Fail, Filter};
use crate::steps::group::{Group, GroupCount};
use crate::steps::has::Has;
use crate::steps::inject::Inject;
use crate::steps::map::{Map, Project};
use crate::steps::merge::Merge;
use crate::steps::order::{Sort, SortLocal};
use crate::steps::path::{PathFilter, PathStep};
use crate::steps::properties::{Properties, PropertyMap};
use crate::steps::range::{Range, Tail};
use crate::steps::reduce::{Count, Reduce, Reduction};
use crate::steps::repeat::Loops;
use crate::steps::scan::Scan;
use crate::steps::select::{add_select, add_where};
use crate::steps::side_effect::{Aggregate, Cap, SideEffectStep};
use crate::steps::write::{AddEdge, AddVertex, DropStep};

impl Compiler {
    /// `is_start` says that the call starts the whole traversal.
    pub(super) fn add_step(&mut self, plan: &mut Plan, call: Call<'_>, is_start: bool) -> Result<()> {
        let (local, unscoped) = call.local();
        let bare = |by: By| call.no_args().map(|()| Map(by));
        match call.name {
            "V" => plan.push(Scan::compile(ElementKind::Vertex, call)?),
            "E" => plan.push(Scan::compile(ElementKind::Edge, call)?),
            "inject" => plan.push(Inject::compile(call, is_start, self)?),

            "out" => plan.push(Expand::compile(Direction::Out, Target::Vertex, call)?),
            "in" => plan.push(Expand::compile(Direction::In, Target::Vertex, call)?),
            "both" => plan.push(Expand::compile(Direction::Both, Target::Vertex, call)?),
            "outE" => plan.push(Expand::compile(Direction::Out, Target::Edge, call)?),
            "inE" => plan.push(Expand::compile(Direction::In, Target::Edge, call)?),
            "bothE" => plan.push(Expand::compile(Direction::Both, Target::Edge, call)?),
            "outV" => plan.push(EdgeEnds::compile(Some(Direction::Out), call)?),
            "inV" => plan.push(EdgeEnds::compile(Some(Direction::In), call)?),
            "bothV" => plan.push(EdgeEnds::compile(Some(Direction::Both), call)?),
            "otherV" => plan.push(EdgeEnds::compile(None, call)?),
            "to" | "toE" | "toV" => {
                let (direction, rest) =
                    call.leading(|token| if let Token::Direction(direction) = token { Some(direction) } else { None });
                let direction = direction.ok_or_else(|| call.takes("a direction"))?;
                match call.name {
                    "to" => plan.push(Expand::compile(direction, Target::Vertex, rest)?),
                    "toE" => plan.push(Expand::compile(direction, Target::Edge, rest)?),
                    _ => plan.push(EdgeEnds::compile(Some(direction), rest)?),
                }
            }

            "has" | "hasLabel" | "hasId" | "hasKey" | "hasValue" | "hasNot" => plan.push(Has::compile(call)?),
            "is" => plan.push(Filter::is(call)?),
            "filter" | "not" | "and" | "or" => plan.push(Filter(Condition::from_call(call, false, self)?)),
            "where" => add_where(plan, call, self)?,
            "discard" | "none" if call.args.is_empty() => plan.push(Filter(Condition::Or(Vec::new()))),
            "fail" => plan.push(Fail::compile(call)?),
            "simplePath" | "cyclicPath" => plan.push(PathFilter::compile(call, self)?),

            "id" => plan.push(bare(By::Token(T::Id))?),
            "label" => plan.push(bare(By::Token(T::Label))?),
            "key" => plan.push(bare(By::Token(T::Key))?),
            "value" => plan.push(bare(By::Token(T::Value))?),
            "identity" => plan.push(Filter(Condition::And(call.no_args().map(|()| Vec::new())?))),
            "constant" => match call.values()?.as_slice() {
                [value] => plan.push(Map(By::Constant(value.clone()))),
                _ => return Err(call.takes("one value")),
            },
            "map" => plan.push(Map(By::Plan(self.only_child(call)?))),
            "values" => plan.push(Properties::compile(PropertyForm::Value, call)?),
            "properties" => plan.push(Properties::compile(PropertyForm::Property, call)?),
            "valueMap" | "propertyMap" | "elementMap" => plan.push(PropertyMap::compile(call)?),
            "select" => add_select(plan, call, self)?,
            "project" => plan.push(Project::compile(call)?),
            "path" => plan.push(PathStep::compile(call, self)?),
            "loops" => plan.push(Loops(call.optional_string()?)),
            "unfold" => plan.push(call.no_args().map(|()| Unfold)?),

            "order" if local => plan.push(SortLocal::default()),
            "order" => plan.push(unscoped.no_args().map(|()| Sort::default())?),
            "dedup" if local => plan.push(collections::distinct()),
            "dedup" => plan.push(Dedup::compile(unscoped, self)?),
            "limit" | "range" | "skip" if local => plan.push(collections::range(Range::compile(unscoped)?)),
            "limit" | "range" | "skip" => plan.push(Range::compile(unscoped)?),
            "tail" if local => plan.push(collections::tail(Tail::compile(unscoped)?)),
            "tail" => plan.push(Tail::compile(unscoped)?),
            "barrier" if call.args.is_empty() || call.integers::<1>().is_ok() => plan.push(Gather),

            "count" if local => plan.push(collections::count()),
            "count" => plan.push(unscoped.no_args().map(|()| Count)?),
            "sum" | "min" | "max" | "mean" => {
                unscoped.no_args()?;
                let reduction = match call.name {
                    "sum" => Reduction::Sum,
                    "min" => Reduction::Extreme(Operator::Min),
                    "max" => Reduction::Extreme(Operator::Max),
                    _ => Reduction::Mean,
                };
                if local { plan.push(collections::reduce(reduction)) } else { plan.push(Reduce(reduction)) }
            }
            "fold" => match call.values()?.as_slice() {
                [] => plan.push(Reduce(Reduction::List)),
                [seed, Value::Token(Token::Operator(operator))] => {
                    plan.push(Reduce(Reduction::Fold(seed.clone(), *operator)))
                }
                _ => return Err(call.takes("nothing, or a first value and an operator")),
            },
            "group" => plan.push(Group::compile(call, self)?),
            "groupCount" => plan.push(GroupCount::compile(call, self)?),

            "union" | "coalesce" | "optional" | "local" | "flatMap" | "choose" | "branch" => {
                plan.push(Branch::compile(call, is_start, self)?);
            }

            "sideEffect" => plan.push(SideEffectStep(self.only_child(call)?)),
            "aggregate" if !local => plan.push(Aggregate::compile(unscoped, self)?),
            "cap" => plan.push(Cap::compile(call)?),

            "addV" => plan.push(AddVertex::compile(call, self)?),
            "addE" => plan.push(AddEdge::compile(call, self)?),
            "mergeV" => plan.push(Merge::compile(ElementKind::Vertex, call, self)?),
            "mergeE" => plan.push(Merge::compile(ElementKind::Edge, call, self)?),
            "drop" => plan.push(call.no_args().map(|()| DropStep)?),

            _ => return Err(call.unsupported()),
        }
        Ok(())
    }
}
