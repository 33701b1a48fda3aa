//! Goes through a load's ids in order: finds duplicates, and finds the vertex for each end that is still open.
//!
//! All faults are counted, and the one that comes first in the input is reported.

use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{Id, varint};

use super::existing::Existing;
use super::ids::{Mention, heap_bytes, spellings};
use super::sorter::{Sorted, Sorter};
use super::{Load, Origin, Phase, Result};

const LARGEST_LOOKUP_BYTES: usize = 512 << 10;

/// Where an end's vertex is. The values are stored in sorted runs.
#[derive(Clone, Copy)]
pub enum Found {
    /// At a place among the load's vertices.
    InLoad = 0,
    /// At a number.
    InGraph = 1,
}

/// Gives, in the order of the edges, a [`Found`] and its integer for each end that was left to the join.
pub fn check(load: &Load, existing: &Existing, mut ids: Sorted) -> Result<Sorted> {
    let ends = Sorter::new(load.share(8), &load.options.temp_dir);
    let mut checker = Checker { load, existing, ends, first_fault: None, faults: 0, scratch: Vec::new() };
    let (mut owner, mut unknown, mut unknown_bytes) = (None::<Mention>, Vec::new(), 0);
    let (mut done, total) = (0, ids.count);
    while let Some((key, _)) = ids.next()? {
        let mention = Mention::decode(key)?;
        match owner.as_ref().filter(|owner| owner.kind == mention.kind && owner.id == mention.id) {
            Some(owner) if mention.is_end => checker.resolve(&mention, Found::InLoad, owner.index)?,
            Some(Mention { origin, .. }) => checker.fault(&mention, |id| {
                let (kind, file) = (mention.kind.name(), &load.files[origin.file]);
                format!(
                    "the {kind} id {id} is already used in {file} on line {}; give each {kind} its own",
                    origin.line
                )
            }),
            None => {
                if mention.is_end || !existing.is_empty() {
                    unknown_bytes += size_of::<Mention>() + heap_bytes(&mention.id);
                    unknown.push(mention.clone());
                }
                if !mention.is_end {
                    owner = Some(mention);
                }
            }
        }
        done += 1;
        if unknown_bytes > load.share(64).min(LARGEST_LOOKUP_BYTES) || done == total {
            checker.ask_graph(&unknown)?;
            unknown.clear();
            unknown_bytes = 0;
        }
        load.tick(Phase::Checking, done, total)?;
    }
    match checker.first_fault {
        None => checker.ends.finish(),
        Some((origin, problem)) if checker.faults == 1 => Err(load.refuse(origin, problem)),
        Some((origin, problem)) => {
            Err(load.refuse(origin, format!("{problem} (the first of {} faults)", checker.faults)))
        }
    }
}

struct Checker<'a> {
    load: &'a Load,
    existing: &'a Existing,
    ends: Sorter,
    first_fault: Option<(Origin, String)>,
    faults: u64,
    scratch: Vec<u8>,
}

impl Checker<'_> {
    /// An element's own id must not be in the graph, and an end that is not in the load must be.
    fn ask_graph(&mut self, mentions: &[Mention]) -> Result<()> {
        for mentions in mentions.chunk_by(|a, b| a.kind == b.kind) {
            let kind = mentions[0].kind;
            let groups = || mentions.chunk_by(|a, b| a.id == b.id);
            let ids: Vec<Id> = groups().flat_map(|group| spellings(&group[0].id)).collect();
            let numbers = self.load.runtime.block_on(self.existing.find(kind, &ids))?;
            for group in groups() {
                let found: Vec<u64> = spellings(&group[0].id).filter_map(|id| numbers.get(&id).copied()).collect();
                group.iter().try_for_each(|mention| self.judge(kind, mention, &found))?;
            }
        }
        Ok(())
    }

    fn judge(&mut self, kind: ElementKind, mention: &Mention, found: &[u64]) -> Result<()> {
        let (kind, way) = (kind.name(), if mention.index.is_multiple_of(2) { "from" } else { "to" });
        match (mention.is_end, found) {
            (false, []) => {}
            (false, _) => self.fault(mention, |id| {
                format!("the {kind} id {id} is already in the graph; a load only adds, so remove it or use a new graph")
            }),
            (true, &[number]) => self.resolve(mention, Found::InGraph, number)?,
            (true, []) => self.fault(mention, |id| {
                format!("the edge leads {way} vertex {id}, which is neither in this load nor in the graph; add it")
            }),
            (true, _) => self.fault(mention, |id| {
                format!("the edge leads {way} vertex {id}, and another has that id as a string; add it with a query")
            }),
        }
        Ok(())
    }

    fn resolve(&mut self, end: &Mention, found: Found, vertex: u64) -> Result<()> {
        self.scratch.clear();
        varint::put(&mut self.scratch, vertex);
        self.ends.push(&[&end.index.to_be_bytes()], &[&[found as u8], &self.scratch])
    }

    /// `problem` gets the id as a message shows it.
    fn fault(&mut self, mention: &Mention, problem: impl FnOnce(String) -> String) {
        self.faults += 1;
        if self.first_fault.as_ref().is_none_or(|(first, _)| mention.origin < *first) {
            let id = if let Id::String(text) = &mention.id { format!("{text:?}") } else { mention.id.to_string() };
            self.first_fault = Some((mention.origin, problem(id)));
        }
    }
}
