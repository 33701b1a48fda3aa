//! A generated social graph, as Gremlin CSV files.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::path::Path;

use fastrand::Rng;

pub const EDGES_PER_PERSON: u64 = 10;
pub const AGES: Range<i64> = 18..80;
const CITIES: u32 = 100;

pub fn name(person: i64) -> String {
    format!("person{person}")
}

/// Writes people with ids from 0, and `knows` edges between them.
pub fn write(people: u32, random: &mut Rng, vertices: &Path, edges: &Path) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(vertices)?);
    writeln!(file, "~id,~label,name:string,age:int,city:string")?;
    for person in 0..people {
        writeln!(file, "{person},person,{},{},city{}", name(person.into()), random.i64(AGES), random.u32(..CITIES))?;
    }
    file.flush()?;

    let (outgoing, popular) = (Ranking::new(people, random), Ranking::new(people, random));
    let mut file = BufWriter::new(File::create(edges)?);
    writeln!(file, "~id,~from,~to,~label")?;
    for edge in 0..u64::from(people) * EDGES_PER_PERSON {
        writeln!(file, "{},{},{},knows", u64::from(people) + edge, outgoing.pick(random), popular.pick(random))?;
    }
    file.flush()
}

/// People in a random order, so that an id says nothing about a degree.
struct Ranking(Vec<u32>);

impl Ranking {
    fn new(people: u32, random: &mut Rng) -> Self {
        let mut order = Vec::from_iter(0..people);
        random.shuffle(&mut order);
        Self(order)
    }

    /// The chance of a rank falls with its square root: of 100,000 people, the first has about 3,200 of a million edges.
    fn pick(&self, random: &mut Rng) -> u32 {
        self.0[(random.f64().powi(2) * self.0.len() as f64) as usize]
    }
}
