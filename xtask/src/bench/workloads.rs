//! The reads that are timed. Their twins for TinkerGraph are in `Workloads.java`.

use fastrand::Rng;
use yanus::{Traversal, g, p};

use super::social::{self, AGES};

pub struct Workload {
    pub name: &'static str,
    pub parameter: Parameter,
    pub traversal: fn(i64) -> Traversal,
}

#[derive(Clone, Copy)]
pub enum Parameter {
    Person,
    Age,
    None,
}

impl Parameter {
    pub fn draw(self, random: &mut Rng, people: u32) -> i64 {
        match self {
            Self::Person => random.u32(..people).into(),
            Self::Age => random.i64(AGES),
            Self::None => 0,
        }
    }
}

const fn workload(name: &'static str, parameter: Parameter, traversal: fn(i64) -> Traversal) -> Workload {
    Workload { name, parameter, traversal }
}

pub const BY_ID: Workload = workload("by-id", Parameter::Person, |id| g().v(id).value_map(()));
pub const ONE_HOP: Workload = workload("one-hop", Parameter::Person, |id| g().v(id).out("knows").values("name"));

pub const ALL: [Workload; 9] = [
    BY_ID,
    workload("by-name", Parameter::Person, |id| g().v(()).has(("name", social::name(id))).id()),
    ONE_HOP,
    workload("two-hops", Parameter::Person, |id| g().v(id).out("knows").out("knows").count()),
    workload("two-hops-filtered", Parameter::Person, |id| {
        g().v(id).out("knows").out("knows").has(("age", p::gt(50))).dedup().count()
    }),
    workload("three-hops", Parameter::Person, |id| g().v(id).out("knows").out("knows").out("knows").dedup().count()),
    workload("over-age", Parameter::Age, |age| g().v(()).has(("age", p::gt(age as i32))).count()),
    workload("by-city", Parameter::None, |_| g().v(()).group_count().by("city")),
    workload("all-two-hops", Parameter::None, |_| g().v(()).out("knows").out("knows").count()),
];
