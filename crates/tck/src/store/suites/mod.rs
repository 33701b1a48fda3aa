//! The list of suites. A case is named for the promise that it checks.

mod bulk;
mod columns;
mod ids;
mod isolation;
mod key_value;
mod log;
mod modes;
mod multi_write;
mod random;
#[cfg(feature = "traversal")]
mod traversal;

use std::pin::Pin;

use super::fixture::{Fixture, Setting};

pub struct Suite {
    pub name: String,
    pub setting: Setting,
    pub cases: &'static [Case],
}

pub struct Case {
    pub name: &'static str,
    pub run: fn(Fixture) -> Running,
}

type Running = Pin<Box<dyn Future<Output = anyhow::Result<()>> + Send>>;

macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        pub const CASES: &[super::Case] =
            &[$(super::Case { name: stringify!($case), run: |fixture| Box::pin($case(fixture)) }),*];
    };
}
use cases;

pub fn all(modes: &[&'static str]) -> Vec<Suite> {
    let suite = |name: &str, cases| Suite { name: name.to_owned(), setting: Setting::default(), cases };
    let in_each_mode = |name: &'static str, cases| {
        let others = modes.iter().map(move |&mode| Suite {
            setting: Setting { mode: Some(mode), ..Setting::default() },
            ..suite(&format!("{name} ({mode})"), cases)
        });
        [suite(name, cases)].into_iter().chain(others)
    };
    let variable_keys = Setting { variable_keys: true, ..Setting::default() };
    let mut suites = Vec::from_iter(in_each_mode("key-value", key_value::CASES));
    suites.extend([
        suite("key-column-value, fixed keys", columns::CASES),
        Suite { setting: variable_keys, ..suite("key-column-value, variable keys", columns::CASES) },
        suite("multi-write", multi_write::CASES),
        suite("id authority", ids::CASES),
        suite("log", log::CASES),
        suite("byte order and model", random::CASES),
        suite("isolation", isolation::CASES),
        suite("bulk load and large data", bulk::CASES),
        #[cfg(feature = "traversal")]
        suite("traversal", traversal::CASES),
    ]);
    suites.extend(in_each_mode("mode semantics", modes::CASES));
    suites
}
