//! The named values that `withSideEffect`, `aggregate`, `group` and `groupCount` build up.

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;
use yanus_graph_codec::{Operator, Value};

use super::{Held, Run};
use crate::Result;
use crate::steps::group::PendingGroups;

#[derive(Clone, Debug)]
pub(crate) struct SideEffect {
    pub(crate) value: Value,
    /// How `aggregate` adds to it.
    pub(crate) reducer: Operator,
}

const UNDECLARED: SideEffect = SideEffect { value: Value::Null, reducer: Operator::Assign };

pub(crate) struct SideEffects {
    values: HashMap<SmolStr, SideEffect>,
    /// Members of groups, which are reduced when the side effect is read.
    pub(crate) groups: HashMap<SmolStr, PendingGroups>,
    pub(crate) held: Held,
}

impl SideEffects {
    pub(super) fn new(declared: &HashMap<SmolStr, SideEffect>, held: Held) -> Self {
        Self { values: declared.clone(), groups: HashMap::default(), held }
    }

    /// The compiler declares every name that a step updates.
    pub(crate) fn declared(&mut self, name: &SmolStr) -> &mut SideEffect {
        self.values.entry(name.clone()).or_insert(UNDECLARED)
    }

    pub(crate) fn declared_and_held(&mut self, name: &SmolStr) -> (&mut Value, &mut Held) {
        (&mut self.values.entry(name.clone()).or_insert(UNDECLARED).value, &mut self.held)
    }
}

impl Run<'_> {
    pub(crate) async fn side_effect(&mut self, name: &str) -> Result<Option<Value>> {
        if self.side_effects.groups.get(name).is_some_and(PendingGroups::is_stale)
            && let Some((name, mut groups)) = self.side_effects.groups.remove_entry(name)
        {
            let reduced = Box::pin(groups.reduce(self)).await;
            self.side_effects.groups.insert(name.clone(), groups);
            match (&mut self.side_effects.declared(&name).value, reduced?) {
                (Value::Map(map), reduced) => Arc::make_mut(map).extend(reduced),
                (other, reduced) => *other = reduced.into(),
            }
        }
        Ok(self.side_effects.values.get(name).map(|side_effect| side_effect.value.clone()))
    }
}
