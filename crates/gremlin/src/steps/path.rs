//! `path`, `simplePath` and `cyclicPath`.

use std::sync::Arc;

use foldhash::HashSet;
use yanus_graph_codec::Path;

use super::prelude::*;
use crate::exec::{NO_VALUE, keep_where, replace_values};
use crate::plan::Ring;

/// Up to this length, comparing all pairs beats hashing.
const SHORT_PATH: usize = 12;

/// Which part of a path to take, and what to make of its objects.
#[derive(Default)]
pub(super) struct View {
    from: Option<SmolStr>,
    to: Option<SmolStr>,
    pub(super) ring: Ring,
    /// An object for which a modulator has no value is left out, rather than its whole path.
    skips_missing: bool,
}

impl View {
    fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        compiler.need_paths();
        call.no_args().map(|()| Self::default())
    }

    pub(super) fn skipping(compiler: &mut Compiler) -> Self {
        compiler.need_paths();
        Self { skips_missing: true, ..Self::default() }
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        match call.name {
            "from" => self.from = call.optional_string()?,
            "to" => self.to = call.optional_string()?,
            _ => self.ring.push(call, compiler)?,
        }
        Ok(())
    }

    fn is_whole(&self) -> bool {
        self.from.is_none() && self.to.is_none() && self.ring.is_empty()
    }

    fn cut(&self, mut path: Path) -> Result<Path> {
        let find = |label: &Option<SmolStr>, end: &str| {
            let missing = |label| GremlinError::Evaluation(format!("Could not locate path {end}-label: {label}"));
            label
                .as_ref()
                .map(|label| path.labels.iter().rposition(|own| own.contains(label)).ok_or_else(|| missing(label)))
                .transpose()
        };
        let (start, end) =
            (find(&self.from, "from")?.unwrap_or(0), find(&self.to, "to")?.map_or(path.objects.len(), |to| to + 1));
        if start >= end && !path.objects.is_empty() {
            return Err(GremlinError::Evaluation("Could not isolate path because from comes after to".into()));
        }
        path.objects.truncate(end);
        path.labels.truncate(end);
        path.objects.drain(..start);
        path.labels.drain(..start);
        Ok(path)
    }

    /// The path of each traverser, or `None` if a modulator has no value for one of its objects.
    pub(super) async fn paths(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        rows: &[Traverser],
    ) -> Result<Vec<Option<Path>>> {
        let (mut paths, mut objects) = (Vec::with_capacity(rows.len()), 0);
        for row in rows {
            let path = self.cut(row.path())?;
            objects += path.objects.len();
            run.budget.allows(objects * 2 * size_of::<Value>())?;
            paths.push(Some(path));
        }
        run.worked(objects).await?;
        let period = self.ring.len();
        for turn in 0..period {
            let due = paths.iter().flatten().flat_map(|path| path.objects.iter().skip(turn).step_by(period));
            let due = due.cloned().collect();
            let mut results = self.ring.at(turn).evaluate_values(run, scope, due).await?.into_iter();
            for place in &mut paths {
                let due = place.iter_mut().flat_map(|path| path.objects.iter_mut().skip(turn).step_by(period));
                due.for_each(|object| *object = results.next().flatten().unwrap_or(NO_VALUE));
                place.take_if(|path| !self.skips_missing && path.objects.contains(&NO_VALUE));
            }
        }
        if self.skips_missing {
            paths.iter_mut().flatten().for_each(|path| path.objects.retain(|object| *object != NO_VALUE));
        }
        Ok(paths)
    }
}

pub(crate) struct PathStep(View);

impl PathStep {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        View::compile(call, compiler).map(Self)
    }
}

impl Step for PathStep {
    transform!(Traits::PER_TRAVERSER | Traits::NESTS);

    fn children(&mut self) -> Vec<&mut Plan> {
        self.0.ring.plans()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.0.modulate(call, compiler)
    }
}

#[async_trait]
impl Transform for PathStep {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let paths = self.0.paths(run, scope, batch).await?;
        replace_values(batch, paths.into_iter().map(|path| path.map(|path| Value::Path(Arc::new(path)))), run.paths);
        Ok(())
    }
}

pub(crate) struct PathFilter {
    view: View,
    keeps_simple: bool,
}

impl PathFilter {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        Ok(Self { view: View::compile(call, compiler)?, keeps_simple: call.name == "simplePath" })
    }
}

impl Step for PathFilter {
    transform!(Traits::FILTER);

    fn children(&mut self) -> Vec<&mut Plan> {
        self.view.ring.plans()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.view.modulate(call, compiler)
    }
}

#[async_trait]
impl Transform for PathFilter {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        if self.view.is_whole() {
            batch.retain(|row| is_simple(row.history()) == self.keeps_simple);
        } else {
            let paths = self.view.paths(run, scope, batch).await?;
            keep_where(
                batch,
                paths
                    .iter()
                    .map(|path| path.as_ref().is_some_and(|path| is_simple(path.objects.iter()) == self.keeps_simple)),
            );
        }
        Ok(())
    }
}

fn is_simple<'a>(mut objects: impl Iterator<Item = &'a Value> + Clone) -> bool {
    if objects.clone().nth(SHORT_PATH).is_some() {
        let mut seen = HashSet::default();
        return objects.all(|object| seen.insert(object));
    }
    while let Some(object) = objects.next() {
        if objects.clone().any(|other| other == object) {
            return false;
        }
    }
    true
}
