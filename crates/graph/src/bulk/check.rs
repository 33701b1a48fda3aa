//! Goes through a load's ids in order: finds duplicates, and finds the vertex for each end that is still open.

use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{Id, LabelId, varint};

use super::conform::UNMADE;
use super::existing::Existing;
use super::faults::Faults;
use super::ids::{End, Mention, heap_bytes, spellings};
use super::sorter::{Sorted, Sorter};
use super::{LARGEST_LOOKUP_BYTES, Load, Phase, Result};
use crate::schema::{Rules, static_refusal};

/// Where an end's vertex is. The values are stored in sorted runs.
#[derive(Clone, Copy)]
pub enum Found {
    /// At a place among the load's vertices.
    InLoad = 0,
    /// At a number.
    InGraph = 1,
}

/// Gives, in the order of the edges, a [`Found`] and an [`End`] for each end that was left to the join.
pub fn check(load: &Load, rules: &Rules, existing: &Existing, mut ids: Sorted) -> Result<Sorted> {
    let ends = Sorter::new(load.share(8), &load.options.temp_dir);
    let mut checker = Checker { load, rules, existing, ends, faults: Faults::default(), scratch: Vec::new() };
    let (mut owner, mut unknown, mut unknown_bytes) = (None::<Mention>, Vec::new(), 0);
    let (mut done, total) = (0, ids.count);
    while let Some((key, _)) = ids.next()? {
        let mention = Mention::decode(key)?;
        match owner.as_ref().filter(|owner| owner.kind == mention.kind && owner.id == mention.id) {
            Some(owner) if mention.is_end => {
                checker.resolve(&mention, Found::InLoad, End::new(owner.index, owner.label))?
            }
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
    checker.faults.verdict(load)?;
    checker.ends.finish()
}

struct Checker<'a> {
    load: &'a Load,
    rules: &'a Rules,
    existing: &'a Existing,
    ends: Sorter,
    faults: Faults,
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
            let needs_labels = self.load.judges_labels(self.rules);
            let vertices = numbers.values().copied().filter(|_| needs_labels && kind == ElementKind::Vertex);
            let labels = self.load.runtime.block_on(self.existing.labels(vertices))?;
            let end = |&number| End::new(number, labels.get(&number).copied().unwrap_or(LabelId(UNMADE)));
            for group in groups() {
                let found: Vec<End> = spellings(&group[0].id).filter_map(|id| numbers.get(&id)).map(end).collect();
                group.iter().try_for_each(|mention| self.judge(kind, mention, &found))?;
            }
        }
        Ok(())
    }

    fn judge(&mut self, kind: ElementKind, mention: &Mention, found: &[End]) -> Result<()> {
        let (kind, way) = (kind.name(), if mention.index.is_multiple_of(2) { "from" } else { "to" });
        match (mention.is_end, found) {
            (false, []) => {}
            (false, _) => self.fault(mention, |id| {
                format!("the {kind} id {id} is already in the graph; a load only adds, so remove it or use a new graph")
            }),
            (true, &[end]) if self.rules.is_static(end.label()) => {
                let label = self.load.graph.names.name(self.rules.name_borne_by(end.label().0)).unwrap_or_default();
                self.fault(mention, |_| static_refusal(&mention.id, &label).to_string());
            }
            (true, &[end]) => self.resolve(mention, Found::InGraph, end)?,
            (true, []) => self.fault(mention, |id| {
                format!("the edge leads {way} vertex {id}, which is neither in this load nor in the graph; add it")
            }),
            (true, _) => self.fault(mention, |id| {
                format!("the edge leads {way} vertex {id}, and another has that id as a string; add it with a query")
            }),
        }
        Ok(())
    }

    fn resolve(&mut self, end: &Mention, found: Found, vertex: End) -> Result<()> {
        self.scratch.clear();
        varint::put(&mut self.scratch, vertex.0);
        self.ends.push(&[&end.index.to_be_bytes()], &[&[found as u8], &self.scratch])
    }

    /// `problem` gets the id as a message shows it.
    fn fault(&mut self, mention: &Mention, problem: impl FnOnce(String) -> String) {
        self.faults.add(mention.origin, || {
            let id = if let Id::String(text) = &mention.id { format!("{text:?}") } else { mention.id.to_string() };
            problem(id)
        });
    }
}
