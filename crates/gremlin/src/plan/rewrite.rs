//! Rewrites that make a plan faster and never change its answer. [`Rewrites`] names them.

use super::schedule::is_limit;
use super::{Compiler, Plan, Stage, Traits};
use crate::Rewrites;
use crate::exec::Paths;
use crate::steps::barrier::MergeEqual;
use crate::steps::branch::Branch;
use crate::steps::centric::Wanted;
use crate::steps::dedup::Dedup;
use crate::steps::expand::Expand;
use crate::steps::group::GroupCount;
use crate::steps::has::{Has, Test};
use crate::steps::order::Sort;
use crate::steps::range::Range;
use crate::steps::reduce::Count;
use crate::steps::repeat::Repeat;
use crate::steps::scan::{Gives, Scan};
use crate::steps::select::Label;

/// What later steps can tell about the order of a step's results.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sees {
    Nothing,
    /// The order in which distinct traversers first come.
    FirstOccurrences,
    Everything,
}

/// `one_start` says that each parent gives the plan a single traverser.
pub(super) fn rewrite(plan: &mut Plan, compiler: &Compiler, one_start: bool) {
    let (stages, rewrites) = (&mut plan.stages, compiler.rewrites);
    for stage in stages.iter_mut() {
        let one_start = !stage.traits.intersects(Traits::STATEFUL | Traits::LOOPS);
        stage.step.children().into_iter().for_each(|child| rewrite(child, compiler, one_start));
    }
    if rewrites.contains(Rewrites::DROP_UNUSED_LABELS) {
        stages.retain(|stage| {
            stage.get::<Label>().is_none_or(|label| label.names.iter().any(|name| compiler.reads_label(name)))
        });
    }
    // With writes about, this is more than a rewrite: a scan's filters see the graph as it was when the scan began.
    if rewrites.contains(Rewrites::FILTER_IN_SCAN) || compiler.has_effects {
        filter_in_scans(stages, rewrites);
    }
    for index in 1..stages.len() {
        let (before, after) = stages.split_at_mut(index);
        rewrite_pair(&mut before[index - 1], &mut after[0], rewrites);
    }
    if rewrites.contains(Rewrites::PROPERTY_INDEX) {
        (1..stages.len()).for_each(|index| tell_what_is_wanted(stages, index, compiler));
    }
    let sees = what_follows_sees(stages, compiler.paths);
    let merges = rewrites.contains(Rewrites::MERGE_EQUAL) && compiler.paths != Paths::Full;
    let mut fan_outs = 0;
    for (index, (mut stage, sees)) in std::mem::take(stages).into_iter().zip(sees).enumerate() {
        if let Some(expand) = stage.get::<Expand>() {
            // Counting a vertex's edges is cheaper than merging it, until the same vertices come very often.
            if merges && sees < Sees::Everything && fan_outs >= 2 + usize::from(expand.counted) {
                stages.push(Stage { name: "merge equal traversers".into(), ..Stage::new(MergeEqual) });
            }
            fan_outs += 1;
        } else if stage.get::<Scan>().is_some_and(|scan| scan.source.lists_all()) {
            fan_outs += 1;
        } else if stage.traits.intersects(Traits::STATEFUL) {
            fan_outs = 0;
        }
        let together =
            (one_start && index == 0) || (sees == Sees::Nothing && rewrites.contains(Rewrites::REPEAT_TOGETHER));
        if !together && stage.get::<Repeat>().is_some_and(Repeat::is_per_start) {
            stage = Stage { name: "for each start".into(), ..Stage::new(Branch::local(Plan { stages: vec![stage] })) };
        }
        stages.push(stage);
    }
}

fn filter_in_scans(stages: &mut Vec<Stage>, rewrites: Rewrites) {
    let mut scan_index = None;
    for mut stage in std::mem::take(stages) {
        if let Some(scan) = scan_index.and_then(|index: usize| stages[index].get_mut::<Scan>())
            && let Some(tests) =
                stage.get_mut::<Has>().map(|has| std::mem::take(&mut has.tests)).or_else(|| Test::of_stage(&stage))
        {
            tests.into_iter().for_each(|test| scan.add_filter(test, rewrites));
            continue;
        }
        if stage.get::<Label>().is_none() {
            scan_index = stage.get::<Scan>().map(|_| stages.len());
        }
        stages.push(stage);
    }
}

fn rewrite_pair(first: &mut Stage, second: &mut Stage, rewrites: Rewrites) {
    let counts = rewrites.contains(Rewrites::COUNT_IN_PLACE) && second.get::<Count>().is_some();
    if let Some(scan) = first.get_mut::<Scan>() {
        let stored = rewrites.contains(Rewrites::LABEL_COUNTS) && scan.source.is_by_label();
        if counts {
            scan.gives = if stored { Gives::StoredCount } else { Gives::Count };
        } else if let Some(tally) = second.get_mut::<GroupCount>().filter(|tally| stored && tally.is_by_label()) {
            (scan.gives, tally.takes_labels) = (Gives::Labels, true);
        }
    } else if let Some(expand) = first.get_mut::<Expand>() {
        expand.counted = counts;
    } else if let (Some(sort), Some(range)) = (first.get_mut::<Sort>(), second.get::<Range>()) {
        sort.keep = range.end.filter(|_| rewrites.contains(Rewrites::TOP_K));
    }
}

/// Tells the scan or hop before `stages[index]` what the steps from there on need, so that it can use an index.
fn tell_what_is_wanted(stages: &mut [Stage], index: usize, compiler: &Compiler) {
    let (before, after) = stages.split_at_mut(index);
    let source = &mut before[index - 1];
    let is_scan = source.get::<Scan>().is_some_and(|scan| scan.source.lists_all());
    // Where writes come between, a filter may see other values than the index showed.
    if !(is_scan || source.get::<Expand>().is_some_and(Expand::gives_labelled_edges) && !compiler.has_effects) {
        return;
    }
    let mut wanted = Wanted::default();
    for stage in after.iter().filter(|stage| stage.get::<Label>().is_none()) {
        if let Some(tests) = Test::of_stage(stage).filter(|_| !is_scan) {
            wanted.tests.extend(tests);
            continue;
        }
        if let Some(top) = stage.get::<Sort>().and_then(Sort::top) {
            // An element that the sort drops for lack of a later key must not count towards the limit.
            wanted.tests.extend(top.later_keys.iter().cloned().map(Test::has_key));
            wanted.top = Some(top);
        }
        break;
    }
    if let Some(scan) = source.get_mut::<Scan>() {
        wanted.tests.into_iter().for_each(|test| scan.add_filter(test, compiler.rewrites));
        (scan.source.top, scan.source.uses_indexes) = (wanted.top, true);
    } else if let Some(expand) = source.get_mut::<Expand>().filter(|_| wanted.top.is_some() || !wanted.tests.is_empty())
    {
        expand.wanted = Some(Box::new(wanted));
    }
}

/// For each stage, what the ones after it can tell about the order of its results.
fn what_follows_sees(stages: &[Stage], paths: Paths) -> Vec<Sees> {
    let mut all = vec![Sees::Everything; stages.len()];
    let (mut sees, mut limited) = (Sees::Everything, false);
    for (index, stage) in stages.iter().enumerate().rev() {
        // Under a limit, gathering traversers to merge them would do work, and meet errors, that laziness avoids.
        all[index] = if limited || stage.has_effects() { Sees::Everything } else { sees };
        limited = limited && !stage.traits.contains(Traits::BARRIER) || is_limit(stage);
        let per_traverser =
            stage.traits.contains(Traits::PER_TRAVERSER) || stage.get::<Repeat>().is_some_and(Repeat::is_per_start);
        sees = if stage.has_effects() {
            Sees::Everything
        } else if stage.get::<Count>().is_some() {
            Sees::Nothing
        } else if let Some(dedup) = stage.get::<Dedup>() {
            // Which of several equal traversers survives shows only through its history.
            let counted_next = stages.get(index + 1).is_some_and(|next| next.get::<Count>().is_some());
            if counted_next && dedup.is_plain() && paths != Paths::Full {
                Sees::Nothing
            } else {
                Sees::FirstOccurrences
            }
        } else if stage.get::<GroupCount>().is_some_and(GroupCount::is_reducer) {
            Sees::FirstOccurrences
        } else if per_traverser {
            sees
        } else {
            Sees::Everything
        };
    }
    if stages.iter().any(Stage::has_effects) {
        all.fill(Sees::Everything);
    }
    all
}
