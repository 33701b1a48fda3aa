//! Which step each name stands for.

use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{Direction, Operator, T, Token, Value};

use yanus_gremlin_lang::Arg;

use super::{By, Call, Compiler, Plan};
use crate::Result;
use crate::exec::PropertyForm;
use crate::steps::branch::Branch;
use crate::steps::chance::{Coin, TimeLimit, add_sample};
use crate::steps::collections::{self, Unfold};
use crate::steps::dedup::Dedup;
use crate::steps::expand::{EdgeEnds, Expand, Target};
use crate::steps::filter::{Condition, Fail, Filter};
use crate::steps::format::Format;
use crate::steps::group::{Group, GroupCount};
use crate::steps::has::Has;
use crate::steps::inject::Inject;
use crate::steps::lists::{self, Index, Quantifier};
use crate::steps::map::{Map, Project};
use crate::steps::math::Math;
use crate::steps::merge::Merge;
use crate::steps::order::{Sort, SortLocal};
use crate::steps::path::{PathFilter, PathStep};
use crate::steps::pattern::add_match;
use crate::steps::properties::{Properties, PropertyMap, owner};
use crate::steps::range::{Range, Tail};
use crate::steps::reduce::{Count, Reduce, Reduction};
use crate::steps::repeat::Loops;
use crate::steps::sack::{add_barrier, add_sack};
use crate::steps::scan::Scan;
use crate::steps::select::{add_select, add_where};
use crate::steps::side_effect::{Aggregate, Cap, SideEffectStep};
use crate::steps::tree::{Subgraph, Tree};
use crate::steps::write::{AddEdge, AddVertex, DropStep};
use crate::steps::{convert, dates, text};

impl Compiler {
    /// `is_start` says that the call starts the whole traversal.
    pub(super) fn add_step(&mut self, plan: &mut Plan, call: Call<'_>, is_start: bool) -> Result<()> {
        // Each family says whether it knows the name. One function for all would take too much stack in deep traversals.
        for family in
            [Self::add_move, Self::add_filter, Self::add_map, Self::add_function, Self::add_reduction, Self::add_other]
        {
            if family(self, plan, call, is_start)? {
                return Ok(());
            }
        }
        Err(call.unsupported())
    }

    fn add_move(&mut self, plan: &mut Plan, call: Call<'_>, is_start: bool) -> Result<bool> {
        match call.name {
            "V" => plan.push(Scan::compile(ElementKind::Vertex, call)?),
            "E" => plan.push(Scan::compile(ElementKind::Edge, call)?),
            "inject" => plan.push(Inject::compile(call, is_start, plan.stages.is_empty(), self)?),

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
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_filter(&mut self, plan: &mut Plan, call: Call<'_>, _: bool) -> Result<bool> {
        match call.name {
            "has" | "hasLabel" | "hasId" | "hasKey" | "hasValue" | "hasNot" => match (call.name, call.args) {
                ("has", [key, Arg::Traversal(test)]) => plan.push(Filter::has_result(key, test, self)?),
                _ => plan.push(Has::compile(call)?),
            },
            "is" => plan.push(Filter::is(call)?),
            "filter" | "not" | "and" | "or" => plan.push(Filter(Condition::from_call(call, false, self)?)),
            "where" => add_where(plan, call, self)?,
            "discard" | "none" if call.args.is_empty() => plan.push(Filter(Condition::Or(Vec::new()))),
            "all" | "any" | "none" => plan.push(Quantifier::compile(call)?),
            "coin" => plan.push(Coin::compile(call, self)?),
            "sample" => add_sample(plan, call, self)?,
            "timeLimit" => plan.push(TimeLimit::compile(call)?),
            "match" => add_match(plan, call, self)?,
            "fail" => plan.push(Fail::compile(call)?),
            "simplePath" | "cyclicPath" => plan.push(PathFilter::compile(call, self)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_map(&mut self, plan: &mut Plan, call: Call<'_>, _: bool) -> Result<bool> {
        let bare = |by: By| call.no_args().map(|()| Map(by));
        match call.name {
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
            "valueMap" | "propertyMap" | "elementMap" => plan.push(PropertyMap::compile(call, self)?),
            "select" => add_select(plan, call, self)?,
            "project" => plan.push(Project::compile(call)?),
            "path" => plan.push(PathStep::compile(call, self)?),
            "loops" => plan.push(Loops(call.optional_string()?)),
            "unfold" => plan.push(call.no_args().map(|()| Unfold)?),
            "element" => plan.push(call.no_args().map(|()| owner())?),
            "sack" => add_sack(plan, call, self)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_function(&mut self, plan: &mut Plan, call: Call<'_>, _: bool) -> Result<bool> {
        match call.name {
            "length" | "toLower" | "toUpper" | "trim" | "lTrim" | "rTrim" | "replace" | "split" | "substring" => {
                plan.push(text::on_strings(call)?)
            }
            "concat" => plan.push(text::concat(call, self)?),
            "format" => plan.push(Format::compile(call, self)?),
            "combine" | "difference" | "disjunct" | "intersect" | "merge" | "product" => {
                plan.push(lists::binary(call, self)?)
            }
            "conjoin" => plan.push(lists::conjoin(call)?),
            "reverse" => plan.push(call.no_args().map(|()| lists::reverse())?),
            "index" => plan.push(call.no_args().map(|()| Index::default())?),
            "asString" => plan.push(text::as_string(call)?),
            "asBool" => plan.push(call.no_args().map(|()| convert::as_bool())?),
            "asNumber" => plan.push(convert::as_number(call)?),
            "asDate" => plan.push(call.no_args().map(|()| dates::as_date())?),
            "dateAdd" => plan.push(dates::date_add(call)?),
            "dateDiff" => plan.push(dates::date_diff(call, self)?),
            "math" => plan.push(Math::compile(call, self)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_reduction(&mut self, plan: &mut Plan, call: Call<'_>, _: bool) -> Result<bool> {
        let (local, unscoped) = call.local();
        match call.name {
            "order" if local => plan.push(SortLocal::default()),
            "order" => plan.push(unscoped.no_args().map(|()| Sort::default())?),
            "dedup" if local => plan.push(collections::distinct()),
            "dedup" => plan.push(Dedup::compile(unscoped, self)?),
            "limit" | "range" | "skip" if local => plan.push(collections::range(Range::compile(unscoped)?)),
            "limit" | "range" | "skip" => plan.push(Range::compile(unscoped)?),
            "tail" if local => plan.push(collections::tail(Tail::compile(unscoped)?)),
            "tail" => plan.push(Tail::compile(unscoped)?),
            "barrier" => add_barrier(plan, call, self)?,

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
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn add_other(&mut self, plan: &mut Plan, call: Call<'_>, is_start: bool) -> Result<bool> {
        match call.name {
            "union" | "coalesce" | "optional" | "local" | "flatMap" | "choose" | "branch" => {
                plan.push(Branch::compile(call, is_start, self)?);
            }

            "sideEffect" => plan.push(SideEffectStep(self.only_child(call)?)),
            "aggregate" | "store" => plan.push(Aggregate::compile(call, self)?),
            "tree" => plan.push(Tree::compile(call, self)?),
            "subgraph" => plan.push(Subgraph::compile(call, self)?),
            "cap" => plan.push(Cap::compile(call)?),

            "addV" => plan.push(AddVertex::compile(call, self)?),
            "addE" => plan.push(AddEdge::compile(call, self)?),
            "mergeV" => plan.push(Merge::compile(ElementKind::Vertex, call, self)?),
            "mergeE" => plan.push(Merge::compile(ElementKind::Edge, call, self)?),
            "drop" => plan.push(call.no_args().map(|()| DropStep)?),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
