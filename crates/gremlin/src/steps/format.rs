//! `format()`: a template whose `%{name}` stands for a property or a label, and whose `%{_}` for the next `by()`.

use yanus_graph::Detail;
use yanus_graph_codec::Pop;

use super::prelude::*;
use crate::exec::{keep_where, replace_values};
use crate::plan::Ring;

pub(crate) struct Format {
    /// Each hole, after the text that leads up to it.
    holes: Vec<(SmolStr, Hole)>,
    ending: SmolStr,
    ring: Ring,
}

enum Hole {
    /// The modulator at this position.
    By(usize),
    Named {
        name: Value,
        property: By,
    },
}

impl Format {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let template = call.optional_string()?.ok_or_else(|| call.takes("a template"))?;
        let (mut holes, mut done, mut modulators) = (Vec::new(), 0, 0..);
        for (start, _) in template.match_indices("%{") {
            if start < done || template[..start].ends_with('%') {
                continue;
            }
            let Some((name, _)) = template[start + 2..].split_once('}') else { break };
            let hole = if name == "_" {
                Hole::By(modulators.next().unwrap_or_default())
            } else {
                compiler.need_label(&name.into());
                Hole::Named { name: name.into(), property: By::key(name.into(), compiler)? }
            };
            holes.push((template[done..start].into(), hole));
            done = start + name.len() + "%{}".len();
        }
        Ok(Self { holes, ending: template[done..].into(), ring: Ring::default() })
    }
}

/// An element's own property comes before a label.
async fn look_up(
    name: &Value,
    property: &By,
    run: &mut Run<'_>,
    scope: &Scope,
    rows: &[Traverser],
) -> Result<Vec<Option<Value>>> {
    let element = |row: &Traverser| match row.value {
        Value::VertexRef(_) | Value::EdgeRef(_) | Value::VertexPropertyRef(_) => Some(row.value.clone()),
        _ => None,
    };
    let own = property.evaluate_present(run, scope, rows.iter().map(element).collect()).await?;
    let named = run.scoped(rows, name, Pop::Last).await?;
    Ok(own.into_iter().zip(named).map(|(own, named)| own.or(named)).collect())
}

/// The traversers that are still in, and the text so far of each.
struct Draft {
    rows: Batch,
    texts: Vec<String>,
    held: Held,
}

impl Draft {
    /// A traverser for which the hole has no value, or null, is dropped.
    async fn fill(&mut self, run: &mut Run<'_>, before: &str, found: Vec<Option<Value>>) -> Result<()> {
        let mut values: Vec<Value> = found.into_iter().map(Option::unwrap_or_default).collect();
        run.txn.detach(&mut values, Detail::IdAndLabel).await?;
        for (text, value) in self.texts.iter_mut().zip(&values) {
            self.held.append(text, format_args!("{before}{value}"))?;
        }
        keep_where(&mut self.rows, values.iter().map(|value| !value.is_null()));
        keep_where(&mut self.texts, values.iter().map(|value| !value.is_null()));
        run.worked(values.len()).await
    }
}

impl Step for Format {
    transform!(Traits::PER_TRAVERSER);

    fn children(&mut self) -> Vec<&mut Plan> {
        let properties = self.holes.iter_mut().filter_map(|(_, hole)| match hole {
            Hole::Named { property, .. } => Some(property),
            Hole::By(_) => None,
        });
        By::plans(properties).into_iter().chain(self.ring.plans()).collect()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.ring.push(call, compiler)
    }
}

#[async_trait]
impl Transform for Format {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let mut draft = Draft { rows: batch.clone(), texts: vec![String::new(); batch.len()], held: run.budget.hold() };
        for (before, hole) in &self.holes {
            if draft.rows.is_empty() {
                break;
            }
            let found = match hole {
                Hole::By(position) => self.ring.at(*position).evaluate(run, scope, &draft.rows).await?,
                Hole::Named { name, property } => look_up(name, property, run, scope, &draft.rows).await?,
            };
            draft.fill(run, before, found).await?;
        }
        draft.texts.iter_mut().try_for_each(|text| draft.held.append(text, &self.ending))?;
        replace_values(&mut draft.rows, draft.texts.into_iter().map(|text| Some(text.into())), run.paths);
        *batch = draft.rows;
        Ok(())
    }
}
