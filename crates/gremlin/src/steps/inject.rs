//! `inject()`.

use super::prelude::*;

pub(crate) struct Inject {
    values: Vec<Value>,
    /// At the start of a traversal the only input is the seed that sets it off, which is no result.
    passes_input: bool,
}

impl Inject {
    pub(crate) fn compile(call: Call<'_>, is_start: bool, compiler: &Compiler) -> Result<Self> {
        if compiler.loop_depth > 0 {
            return Err(GremlinError::Invalid("The parent of inject()-step can not be repeat()-step".into()));
        }
        Ok(Self { values: call.values()?, passes_input: !is_start })
    }
}

impl Step for Inject {
    fn traits(&self) -> Traits {
        Traits::REMEMBERS
    }

    fn start<'p>(&'p self, _: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(Injecting { inject: self, done: false })
    }
}

struct Injecting<'p> {
    inject: &'p Inject,
    done: bool,
}

#[async_trait]
impl Operator for Injecting<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        Ok(match event {
            Event::More => {
                self.done = true;
                let (values, paths) = (&self.inject.values, run.paths);
                let for_parent =
                    |parent| values.iter().map(move |value| Traverser::fresh(value.clone(), parent, paths));
                (0..flow.scope.parents).flat_map(for_parent).collect()
            }
            Event::Input(batch) if self.inject.passes_input => std::mem::take(batch),
            Event::Input(_) | Event::End => Batch::new(),
        })
    }

    fn has_more(&self) -> bool {
        !self.done
    }
}
