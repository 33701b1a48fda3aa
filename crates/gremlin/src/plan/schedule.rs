//! Decides which steps take batches, and which one traverser at a time.
//!
//! Barriers cut a plan into stretches. A stretch in which one traverser can change what the next one sees runs in
//! TinkerPop's order: each traverser goes all the way before the next starts.

use super::{Lookahead, Plan, Stage, Traits};
use crate::steps::barrier::Gather;
use crate::steps::range::Range;

/// `interleaved` says that writes may happen between the plan's results.
pub(super) fn schedule(plan: &mut Plan, interleaved: bool) {
    let stages = &mut plan.stages;
    if interleaved {
        stages.iter_mut().for_each(|stage| stage.sequential = true);
    } else if stages.iter().any(Stage::has_effects) {
        gather_after_limits(stages);
        for stretch in stages.split_inclusive_mut(|stage| stage.traits.contains(Traits::BARRIER)) {
            let sequential = stretch.iter().any(Stage::has_effects);
            stretch.iter_mut().for_each(|stage| stage.sequential = sequential);
        }
    }

    let mut limited = false;
    for index in (0..stages.len()).rev() {
        if stages[index].sequential {
            let mut lookahead = Lookahead::default();
            lookahead.gather(&mut stages[index..]);
            stages[index].lookahead = lookahead;
        }
        let stage = &mut stages[index];
        limited = limited && !stage.traits.contains(Traits::BARRIER) || is_limit(stage);
        stage.limited = limited;
        let interleaved = stage.sequential && stage.traits.contains(Traits::STREAMS_CHILDREN);
        stage.step.children().into_iter().for_each(|child| schedule(child, interleaved));
    }
}

/// What a limit lets through is settled before the first write, so that the steps up to it can stop early and take
/// batches.
fn gather_after_limits(stages: &mut Vec<Stage>) {
    let first_effect = stages.iter().position(Stage::has_effects).unwrap_or(0);
    let boundary =
        stages[..first_effect].iter().rposition(|stage| is_limit(stage) || stage.traits.contains(Traits::BARRIER));
    if let Some(limit) = boundary.filter(|&index| is_limit(&stages[index])) {
        stages.insert(limit + 1, Stage { name: "barrier".into(), ..Stage::new(Gather) });
    }
}

pub(super) fn is_limit(stage: &Stage) -> bool {
    stage.get::<Range>().is_some_and(|range| range.end.is_some())
}
