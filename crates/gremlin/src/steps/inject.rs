//! `inject()`.

use super::prelude::*;

pub(crate) struct Inject {
    values: Vec<Value>,
    /// At the start of a traversal the only input is the seed that sets it off, which is no result.
    passes_input: bool,
    /// At the start of a child traversal, the traverser that sets it off comes before the values, as in TinkerPop.
    follows_first: bool,
}

impl Inject {
    pub(crate) fn compile(call: Call<'_>, is_start: bool, is_first_step: bool, compiler: &Compiler) -> Result<Self> {
        if compiler.loop_depth > 0 {
            return Err(GremlinError::Invalid("The parent of inject()-step can not be repeat()-step".into()));
        }
        Ok(Self { values: call.values()?, passes_input: !is_start, follows_first: is_first_step && !is_start })
    }
}

impl Step for Inject {
    fn traits(&self) -> Traits {
        Traits::REMEMBERS
    }

    fn start<'p>(&'p self, _: &Run<'_>, scope: &Scope) -> Runner<'p> {
        Runner::operator(Injecting { inject: self, served: vec![false; scope.parents], is_due: !self.follows_first })
    }
}

struct Injecting<'p> {
    inject: &'p Inject,
    /// The parents that have had the values.
    served: Vec<bool>,
    is_due: bool,
}

impl Injecting<'_> {
    fn serve(&mut self, parent: usize, run: &Run<'_>, out: &mut Batch) -> Result<()> {
        if !std::mem::replace(&mut self.served[parent], true) {
            out.extend(self.inject.values.iter().map(|value| Traverser::fresh(value.clone(), parent, run.paths)));
        }
        run.budget.allows(size_of_val(out.as_slice()))
    }
}

#[async_trait]
impl Operator for Injecting<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let mut out = Batch::new();
        match event {
            Event::Input(batch) if self.inject.passes_input => {
                for row in std::mem::take(batch) {
                    let parent = row.parent as usize;
                    out.push(row);
                    self.serve(parent, run, &mut out)?;
                }
            }
            Event::Input(_) => {}
            Event::More | Event::End => {
                self.is_due = false;
                (0..flow.scope.parents).try_for_each(|parent| self.serve(parent, run, &mut out))?;
            }
        }
        Ok(out)
    }

    fn has_more(&self) -> bool {
        self.is_due
    }
}
