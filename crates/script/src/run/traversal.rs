//! Builds traversals step by step, and runs them when a result is asked for.

use std::sync::Arc;

use parking_lot::Mutex;
use yanus_graph_codec::Value;
use yanus_gremlin::{GremlinError, Options, Results};
use yanus_gremlin_lang::syntax::{self, Signature};
use yanus_gremlin_lang::{Bytecode, Instruction, Traversal};

use super::Interpreter;
use crate::error::fault;
use crate::object::{Cursor, Object};
use crate::{Result, ScriptError};

type Shared = Arc<Mutex<Cursor>>;

impl Interpreter<'_> {
    pub(super) fn on_source(&self, source: &Bytecode, name: &str, args: &[Object]) -> Result<Option<Object>> {
        if let Some(signature) = syntax::source(name) {
            let mut source = source.clone();
            source.sources.push(instruction(signature, args)?);
            return Ok(Some(Object::Source(Arc::new(source))));
        }
        match (name, args) {
            ("tx", []) => Ok(Some(Object::Transaction)),
            _ if syntax::STARTS.contains(&name) => {
                self.start_traversal(Cursor { bytecode: source.clone(), ..Cursor::default() }, name, args)
            }
            _ if syntax::step(name).is_some() => {
                Err(fault(format!("expected a step that starts a traversal, such as `V()`, found `{name}`")))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn start_traversal(&self, mut cursor: Cursor, name: &str, args: &[Object]) -> Result<Option<Object>> {
        let Some(step) = syntax::step(name) else { return Ok(None) };
        cursor.bytecode.steps.push(instruction(step, args)?);
        Ok(Some(Object::traversal(cursor)))
    }

    pub(super) async fn on_traversal(
        &mut self,
        cursor: &Shared,
        name: &str,
        args: &[Object],
    ) -> Result<Option<Object>> {
        if let Some(step) = syntax::step(name) {
            // Before the lock, since a traversal may be its own argument.
            let (step, bytes) = (instruction(step, args)?, args.iter().map(Object::bytes).sum::<Result<usize>>()?);
            let mut own = cursor.lock();
            if own.unread.is_some() {
                return Err(fault(format!("the traversal has already run, so `{name}` cannot be added to it")));
            }
            own.bytes += size_of_val(&step) + bytes;
            self.check_memory(own.bytes)?;
            own.bytecode.steps.push(step);
            return Ok(Some(Object::Traversal(cursor.clone())));
        }
        Ok(Some(match (name, args) {
            ("hasNext", []) => self.has_next(cursor).await?.into(),
            ("next", []) => self.take(cursor, 1).await?.pop().ok_or_else(exhausted)?.into(),
            ("tryNext", []) => Object::Optional(self.take(cursor, 1).await?.pop()),
            ("next", [count]) => {
                let count = count.integer()?.try_into().map_err(|_| count.is_not("a count"))?;
                self.take(cursor, count).await?.into()
            }
            ("toList" | "toBulkSet", []) => self.take(cursor, usize::MAX).await?.into(),
            ("toSet", []) => Value::set(self.take(cursor, usize::MAX).await?).into(),
            ("size", []) => Value::from(self.take(cursor, usize::MAX).await?.len()).into(),
            ("iterate", []) => {
                if let Some(traversal) = unstarted(cursor)? {
                    self.traverse(traversal.discard()).await?;
                }
                cursor.lock().unread = Some(Default::default());
                Object::Traversal(cursor.clone())
            }
            ("explain", []) => {
                let traversal: Traversal = cursor.lock().bytecode.clone().into();
                self.values(traversal.step("explain", ())).await?.pop().into()
            }
            _ => return Ok(None),
        }))
    }

    pub(super) async fn has_next(&mut self, cursor: &Shared) -> Result<bool> {
        self.fill(cursor, 1).await?;
        Ok(cursor.lock().unread.as_ref().is_some_and(|unread| !unread.is_empty()))
    }

    /// Up to `count` of the results that have not been read.
    pub(super) async fn take(&mut self, cursor: &Shared, count: usize) -> Result<Vec<Value>> {
        self.fill(cursor, count).await?;
        let mut cursor = cursor.lock();
        let unread = cursor.unread.get_or_insert_default();
        Ok(unread.drain(..count.min(unread.len())).collect())
    }

    /// Runs the traversal unless it has run. One that no variable holds is never asked for more than `wanted`.
    async fn fill(&mut self, cursor: &Shared, wanted: usize) -> Result<()> {
        let Some(mut traversal) = unstarted(cursor)? else { return Ok(()) };
        if let (1, Ok(wanted)) = (Arc::strong_count(cursor), i64::try_from(wanted)) {
            traversal = traversal.limit(wanted);
        }
        let values = self.values(traversal).await?;
        if Arc::strong_count(cursor) > 1 {
            self.held += values.iter().map(|value| size_of::<Value>() + value.heap_bytes()).sum::<usize>();
            self.check_memory(0)?;
        }
        cursor.lock().unread = Some(values.into());
        Ok(())
    }

    pub(super) async fn all_results(&mut self, cursor: &Shared) -> Result<Results> {
        let (is_child, unread) = {
            let mut cursor = cursor.lock();
            (cursor.is_child, cursor.unread.as_mut().map(std::mem::take))
        };
        if is_child {
            return Ok(Results::of([Object::Traversal(cursor.clone()).result()]));
        }
        let Some(traversal) = unstarted(cursor)? else { return Ok(Results::of(unread.unwrap_or_default())) };
        cursor.lock().unread = Some(Default::default());
        self.traverse(traversal).await
    }

    pub(super) async fn values(&mut self, traversal: Traversal) -> Result<Vec<Value>> {
        Ok(self.traverse(traversal).await?.to_vec().await?)
    }

    async fn traverse(&mut self, traversal: Traversal) -> Result<Results> {
        let options = Options { timeout: self.check_time().await?, ..self.options.clone() };
        let outcome = Box::pin(self.session.traverse(traversal.as_ref(), &options)).await;
        match (outcome, self.options.timeout) {
            (Err(ScriptError::Run { cause: GremlinError::Timeout(_), .. }), Some(whole)) => {
                Err(GremlinError::Timeout(whole).into())
            }
            (outcome, _) => outcome,
        }
    }
}

fn instruction(signature: Signature, args: &[Object]) -> Result<Instruction> {
    signature.check(args.len()).map_err(fault)?;
    Ok(Instruction::new(signature.name, args.iter().map(Object::argument).collect::<Result<_>>()?))
}

fn unstarted(cursor: &Shared) -> Result<Option<Traversal>> {
    let cursor = cursor.lock();
    if cursor.is_child {
        return Err(fault("a child traversal has no graph to run on; start this one with `g`"));
    }
    Ok(cursor.unread.is_none().then(|| cursor.bytecode.clone().into()))
}

/// Whether a traversal that writes has not run, and no variable holds it.
pub(super) fn is_forgotten_write(cursor: &Shared) -> bool {
    let own = cursor.lock();
    Arc::strong_count(cursor) == 1 && own.unread.is_none() && yanus_gremlin::writes(&own.bytecode)
}

pub(super) fn exhausted() -> ScriptError {
    fault("`next()` found no result; `tryNext()` and `hasNext()` allow for that")
}
