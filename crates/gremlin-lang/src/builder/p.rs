//! Gremlin's predicates, those of `P`, `TextP` and JanusGraph's `Text`.
//!
//! Join them with [`Predicate::and`] and [`Predicate::or`].

use crate::vocabulary::predicates;
use crate::{Arg, IntoArgs, Predicate};

macro_rules! predicate_functions {
    (
        one { $($one:ident $one_name:literal,)* }
        two { $($two:ident $two_name:literal,)* }
        many { $($many:ident $many_name:literal,)* }
    ) => {
        $(
            #[doc = concat!("Gremlin's `", $one_name, "(value)`.")]
            pub fn $one(value: impl Into<Arg>) -> Predicate {
                Predicate::named($one_name, vec![value.into()])
            }
        )*
        $(
            #[doc = concat!("Gremlin's `", $two_name, "(low, high)`.")]
            pub fn $two(low: impl Into<Arg>, high: impl Into<Arg>) -> Predicate {
                Predicate::named($two_name, vec![low.into(), high.into()])
            }
        )*
        $(
            #[doc = concat!("Gremlin's `", $many_name, "(values..)`.")]
            pub fn $many(values: impl IntoArgs) -> Predicate {
                Predicate::named($many_name, values.into_args())
            }
        )*
    };
}

predicates!(predicate_functions);

/// Gremlin's `not(predicate)`.
pub fn not(predicate: Predicate) -> Predicate {
    predicate.negate()
}
