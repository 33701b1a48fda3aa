//! Rust values as a step's arguments.

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use chrono::{DateTime, FixedOffset, Utc};
use smol_str::SmolStr;
use uuid::Uuid;
use yanus_graph_codec::{
    Barrier, Cardinality, Column, DT, Direction, Edge, GType, Id, Map, Merge, Operator, Order, Pick, Pop, Scope, Set,
    T, Token, Value, Vertex,
};

use crate::{Arg, Bytecode, Predicate, Strategy, Traversal};

/// The arguments of a step: `()`, one value, or a tuple, array, slice or vector of them.
///
/// To pass a list as one argument, put it in a tuple: `constant(([1, 2, 3],))`.
#[diagnostic::on_unimplemented(note = "pass `()`, one value, or a tuple, array or vector of values")]
pub trait IntoArgs {
    fn into_args(self) -> Vec<Arg>;
}

/// A map argument whose keys and values may each have another type.
///
/// ```
/// use yanus_graph_codec::T;
/// use yanus_gremlin_lang::{g, map};
///
/// let query = g().merge_v(map! { T::Label => "person", "age" => 36 });
/// assert_eq!(query.to_string(), "g.mergeV([(T.label): 'person', 'age': 36])");
/// ```
#[macro_export]
macro_rules! map {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::Arg::map(::std::vec![$(($key.into(), $value.into())),*])
    };
}

// These are listed because a blanket over `Into<Arg>` would overlap with the collections below.
macro_rules! single {
    ($($type:ty),+) => {$(
        impl IntoArgs for $type {
            fn into_args(self) -> Vec<Arg> {
                vec![self.into()]
            }
        }
    )+};
}

single!(bool, char, i8, i16, i32, i64, u8, u16, u32, u64, usize, f32, f64, BigInt, BigDecimal);
single!(&str, String, &String, SmolStr, &SmolStr, Uuid, DateTime<FixedOffset>, DateTime<Utc>);
single!(Value, &Value, Id, &Id, Vertex, &Vertex, Edge, &Edge, Map, Set);
single!(Token, Barrier, Cardinality, Column, DT, Direction, GType, Merge, Operator, Order, Pick, Pop, Scope, T);
single!(Arg, Bytecode, Traversal, Predicate, Strategy);

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Into<Arg>, $($rest: Into<Arg>),*> IntoArgs for ($first, $($rest),*) {
            #[allow(non_snake_case)]
            fn into_args(self) -> Vec<Arg> {
                let ($first, $($rest),*) = self;
                vec![$first.into(), $($rest.into()),*]
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);

impl IntoArgs for () {
    fn into_args(self) -> Vec<Arg> {
        Vec::new()
    }
}

impl<A: Into<Arg>> IntoArgs for Vec<A> {
    fn into_args(self) -> Vec<Arg> {
        self.into_iter().map(Into::into).collect()
    }
}

impl<A: Into<Arg>, const N: usize> IntoArgs for [A; N] {
    fn into_args(self) -> Vec<Arg> {
        self.map(Into::into).into()
    }
}

impl<A: Into<Arg> + Clone> IntoArgs for &[A] {
    fn into_args(self) -> Vec<Arg> {
        self.to_vec().into_args()
    }
}
