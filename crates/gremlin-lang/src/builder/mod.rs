//! Traversals written as Rust method calls.

mod arguments;
pub mod p;

use std::fmt;

pub use arguments::IntoArgs;

use crate::vocabulary::{sources, steps};
use crate::{Arg, Bytecode, Instruction};

/// Starts a traversal of the graph.
pub fn g() -> Traversal {
    Traversal::default()
}

/// A traversal being written. It only describes a query; a graph runs it.
///
/// Each Gremlin step is a method in snake case, and a Rust keyword gains an underscore: `in_`, `as_`, `where_`,
/// `match_`. A step takes `()`, one argument, or several as a tuple, an array or a vector. Steps that seldom have
/// arguments take none, and have a twin that does: `count()` and `count_with(Scope::Local)`.
///
/// ```
/// use yanus_gremlin_lang::{__, g, p};
///
/// let query = g().v(1).has(("age", p::gt(30))).where_(__::out(()).count().is(2)).values(["name", "age"]);
/// assert_eq!(query.to_string(), "g.V(1).has('age', gt(30)).where(__.out().count().is(2)).values('name', 'age')");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use = "a traversal does nothing until a graph runs it"]
pub struct Traversal(Bytecode);

impl Traversal {
    /// Adds a step by its Gremlin name.
    pub fn step(mut self, name: &'static str, args: impl IntoArgs) -> Self {
        let Bytecode { sources, steps } = &mut self.0;
        // Before any step, `with` configures `g`.
        let list = if steps.is_empty() && name == "with" { sources } else { steps };
        list.push(Instruction::new(name, args.into_args()));
        self
    }

    /// Configures `g` with Gremlin's `withPath()`.
    pub fn with_path(self) -> Self {
        self.source("withPath", ())
    }

    fn source(mut self, name: &'static str, args: impl IntoArgs) -> Self {
        self.0.sources.push(Instruction::new(name, args.into_args()));
        self
    }
}

macro_rules! source_methods {
    ($($method:ident $name:literal $_fewest:tt $_most:tt,)*) => {
        impl Traversal {$(
            #[doc = concat!("Configures `g` with Gremlin's `", $name, "(..)`.")]
            pub fn $method(self, args: impl IntoArgs) -> Self {
                self.source($name, args)
            }
        )*}
    };
}

macro_rules! step_methods {
    (
        without_arguments { $($bare:ident $bare_name:literal,)* }
        mostly_without_arguments { $($plain:ident $twin:ident $shared_name:literal $_at_most:tt,)* }
        with_arguments { $($method:ident $name:literal $_fewest:tt $_most:tt,)* }
    ) => {
        step_methods!([$($bare $bare_name)* $($plain $shared_name)*] [$($twin $shared_name)* $($method $name)*]);
    };
    ([$($bare:ident $bare_name:literal)*] [$($method:ident $name:literal)*]) => {
        impl Traversal {
            $(
                #[doc = concat!("Adds Gremlin's `", $bare_name, "()`.")]
                pub fn $bare(self) -> Self {
                    self.step($bare_name, ())
                }
            )*
            $(
                #[doc = concat!("Adds Gremlin's `", $name, "(..)`.")]
                pub fn $method(self, args: impl IntoArgs) -> Self {
                    self.step($name, args)
                }
            )*
        }

        /// Starts a child traversal, the argument of a step such as `where_` or `repeat`.
        pub mod __ {
            use super::{IntoArgs, Traversal};

            $(
                #[doc = concat!("Starts with Gremlin's `", $bare_name, "()`.")]
                pub fn $bare() -> Traversal {
                    Traversal::default().$bare()
                }
            )*
            $(
                #[doc = concat!("Starts with Gremlin's `", $name, "(..)`.")]
                pub fn $method(args: impl IntoArgs) -> Traversal {
                    Traversal::default().$method(args)
                }
            )*
        }
    };
}

sources!(source_methods);
steps!(step_methods);

impl From<Traversal> for Bytecode {
    fn from(traversal: Traversal) -> Self {
        traversal.0
    }
}

impl From<Bytecode> for Traversal {
    fn from(bytecode: Bytecode) -> Self {
        Self(bytecode)
    }
}

impl From<Traversal> for Arg {
    fn from(traversal: Traversal) -> Self {
        Self::Traversal(traversal.0)
    }
}

impl AsRef<Bytecode> for Traversal {
    fn as_ref(&self) -> &Bytecode {
        &self.0
    }
}

impl fmt::Display for Traversal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
