//! The names of Gremlin's steps and predicates: one table for the parser and the builder.

use std::ops::RangeInclusive;

/// Hands the table of steps to a macro. A row is the builder's method, the Gremlin name and how many arguments it
/// takes. `store`, `none()` and `aggregate(scope, key)` are from Gremlin 3.7.
macro_rules! steps {
    ($consumer:ident) => {
        $consumer! {
            without_arguments {
                as_bool "asBool", as_date "asDate", both_v "bothV", connected_component "connectedComponent",
                cyclic_path "cyclicPath", discard "discard", drop "drop", element "element", id "id",
                identity "identity", in_v "inV", index "index", key "key", label "label", other_v "otherV",
                out_v "outV", path "path", peer_pressure "peerPressure", read "read", reverse "reverse",
                shortest_path "shortestPath", simple_path "simplePath", unfold "unfold", value "value", write "write",
            }
            // The second method is the one that takes arguments.
            mostly_without_arguments {
                as_number as_number_with "asNumber" 1, as_string as_string_with "asString" 1,
                barrier barrier_with "barrier" 1, count count_with "count" 1, dedup dedup_with "dedup" MANY,
                emit emit_with "emit" 1, fold fold_with "fold" 2, group group_with "group" 1,
                group_count group_count_with "groupCount" 1, l_trim l_trim_with "lTrim" 1,
                length length_with "length" 1, loops loops_with "loops" 1, max max_with "max" 1,
                mean mean_with "mean" 1, min min_with "min" 1, order order_with "order" 1,
                page_rank page_rank_with "pageRank" 1, profile profile_with "profile" 1, r_trim r_trim_with "rTrim" 1,
                sack sack_with "sack" 1, sum sum_with "sum" 1, to_lower to_lower_with "toLower" 1,
                to_upper to_upper_with "toUpper" 1, tree tree_with "tree" 1, trim trim_with "trim" 1,
            }
            with_arguments {
                add_e "addE" 1 1, add_v "addV" 0 1, aggregate "aggregate" 1 2, all "all" 1 1, and "and" 0 MANY,
                any "any" 1 1, as_ "as" 1 MANY, both "both" 0 MANY, both_e "bothE" 0 MANY, branch "branch" 1 1,
                by "by" 0 2, call "call" 0 3, cap "cap" 1 MANY, choose "choose" 1 3, coalesce "coalesce" 0 MANY,
                coin "coin" 1 1, combine "combine" 1 1, concat "concat" 0 MANY, conjoin "conjoin" 1 1,
                constant "constant" 1 1, date_add "dateAdd" 2 2, date_diff "dateDiff" 1 1,
                difference "difference" 1 1, disjunct "disjunct" 1 1, e "E" 0 MANY, element_map "elementMap" 0 MANY,
                fail "fail" 0 1, filter "filter" 1 1, flat_map "flatMap" 1 1, format "format" 1 1, from "from" 1 1,
                has "has" 1 3, has_id "hasId" 1 MANY, has_key "hasKey" 1 MANY, has_label "hasLabel" 1 MANY,
                has_not "hasNot" 1 1, has_value "hasValue" 1 MANY, in_ "in" 0 MANY, in_e "inE" 0 MANY,
                inject "inject" 0 MANY, intersect "intersect" 1 1, io "io" 1 1, is "is" 1 1, limit "limit" 1 2,
                local "local" 1 1, map "map" 1 1, match_ "match" 0 MANY, math "math" 1 1, merge "merge" 1 1,
                merge_e "mergeE" 0 1, merge_v "mergeV" 0 1, none "none" 0 1, not "not" 1 1, option "option" 1 3,
                optional "optional" 1 1, or "or" 0 MANY, out "out" 0 MANY, out_e "outE" 0 MANY, product "product" 1 1,
                project "project" 1 MANY, properties "properties" 0 MANY, property "property" 1 MANY,
                property_map "propertyMap" 0 MANY, range "range" 2 3, repeat "repeat" 1 2, replace "replace" 2 3,
                sample "sample" 1 2, select "select" 1 MANY, side_effect "sideEffect" 1 1, skip "skip" 1 2,
                split "split" 1 2, store "store" 1 1, subgraph "subgraph" 1 1, substring "substring" 1 3,
                tail "tail" 0 2, time_limit "timeLimit" 1 1, times "times" 1 1, to "to" 1 MANY, to_e "toE" 1 MANY,
                to_v "toV" 1 1, union "union" 0 MANY, until "until" 1 1, v "V" 0 MANY, value_map "valueMap" 0 MANY,
                values "values" 0 MANY, where_ "where" 1 2, with "with" 1 2,
            }
        }
    };
}

/// Hands a macro the calls that configure `g`, in the same form. `with` is a step's modulator too.
macro_rules! sources {
    ($consumer:ident) => {
        $consumer! {
            with_bulk "withBulk" 1 1, with_sack "withSack" 1 3, with_side_effect "withSideEffect" 2 3,
            with_strategies "withStrategies" 1 MANY, without_strategies "withoutStrategies" 1 MANY,
        }
    };
}

/// Hands a macro the predicates, by how many values they hold.
macro_rules! predicates {
    ($consumer:ident) => {
        $consumer! {
            one {
                eq "eq", neq "neq", lt "lt", lte "lte", gt "gt", gte "gte", type_of "typeOf", containing "containing",
                not_containing "notContaining", starting_with "startingWith", not_starting_with "notStartingWith",
                ending_with "endingWith", not_ending_with "notEndingWith", regex "regex", not_regex "notRegex",
                text_contains "textContains", text_not_contains "textNotContains",
                text_contains_prefix "textContainsPrefix", text_not_contains_prefix "textNotContainsPrefix",
                text_contains_regex "textContainsRegex", text_not_contains_regex "textNotContainsRegex",
                text_contains_fuzzy "textContainsFuzzy", text_not_contains_fuzzy "textNotContainsFuzzy",
                text_contains_phrase "textContainsPhrase", text_not_contains_phrase "textNotContainsPhrase",
                text_prefix "textPrefix", text_not_prefix "textNotPrefix",
                text_regex "textRegex", text_not_regex "textNotRegex",
                text_fuzzy "textFuzzy", text_not_fuzzy "textNotFuzzy",
            }
            two { between "between", inside "inside", outside "outside", }
            many { within "within", without "without", }
        }
    };
}

pub(crate) use {predicates, sources, steps};

pub(crate) const MANY: usize = usize::MAX;

/// A name, and how many arguments may follow it.
pub struct Signature {
    pub name: &'static str,
    pub arity: RangeInclusive<usize>,
}

impl Signature {
    /// Says what is wrong with a call that has `count` arguments.
    pub fn check(&self, count: usize) -> Result<(), String> {
        if self.arity.contains(&count) {
            return Ok(());
        }
        let expected = match self.arity.clone().into_inner() {
            (0, 0) => "no arguments".to_owned(),
            (1, 1) => "1 argument".to_owned(),
            (fewest, MANY) => format!("{fewest} or more arguments"),
            (fewest, most) if fewest == most => format!("{most} arguments"),
            (fewest, most) => format!("{fewest} to {most} arguments"),
        };
        Err(format!("expected {expected} for `{}`, found {count}", self.name))
    }
}

/// Defines a list of names and the function that looks one up.
macro_rules! lookup {
    ($list:ident, $find:ident, $($name:literal $fewest:tt $most:tt)*) => {
        pub const $list: &[&str] = &[$($name),*];

        pub fn $find(name: &str) -> Option<Signature> {
            match name {
                $($name => Some(Signature { name: $name, arity: $fewest..=$most }),)*
                _ => None,
            }
        }
    };
}

macro_rules! step_lookup {
    (
        without_arguments { $($_a:ident $bare:literal,)* }
        mostly_without_arguments { $($_b:ident $_c:ident $optional:literal $at_most:tt,)* }
        with_arguments { $($_d:ident $name:literal $fewest:tt $most:tt,)* }
    ) => {
        lookup!(STEPS, step, $($bare 0 0)* $($optional 0 $at_most)* $($name $fewest $most)*);
    };
}

macro_rules! source_lookup {
    ($($_method:ident $name:literal $fewest:tt $most:tt,)*) => {
        lookup!(SOURCES, source, "with" 1 2 "withPath" 0 0 $($name $fewest $most)*);
    };
}

macro_rules! predicate_lookup {
    (one { $($_a:ident $one:literal,)* } two { $($_b:ident $two:literal,)* } many { $($_c:ident $many:literal,)* }) => {
        lookup!(PREDICATES, predicate, "not" 1 1 $($one 1 1)* $($two 2 2)* $($many 0 MANY)*);
    };
}

steps!(step_lookup);
sources!(source_lookup);
predicates!(predicate_lookup);
lookup!(TERMINALS, terminal,
    "explain" 0 0 "hasNext" 0 0 "iterate" 0 0 "next" 0 1 "toBulkSet" 0 0 "toList" 0 0 "toSet" 0 0 "toString" 0 0
    "tryNext" 0 0
);

/// The steps that can follow `g`.
pub const STARTS: &[&str] = &["V", "E", "addV", "addE", "mergeV", "mergeE", "inject", "union", "call", "io"];
