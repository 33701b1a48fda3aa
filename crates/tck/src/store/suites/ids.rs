//! The id authority.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use yanus_coordination::{CoordinationError, IdAuthority};

use crate::store::fixture::{Fixture, concurrently};

super::cases![
    blocks_are_consecutive_from_one,
    a_used_up_counter_says_so,
    raising_a_counter_never_lowers_it,
    counters_survive_a_reopen,
    many_tasks_share_one_authority,
    many_authorities_race_for_several_counters,
];

const BLOCK: u64 = 400;
const LIMIT: u64 = 1 << 30;

/// Checks that no two blocks overlap. There may be gaps, where a commit's outcome was unknown.
pub fn assert_disjoint(mut blocks: Vec<Range<u64>>, count: usize) {
    blocks.sort_by_key(|block| block.start);
    assert_eq!(blocks.len(), count);
    assert!(blocks.iter().all(|block| block.start >= 1 && block.end - block.start == BLOCK), "{blocks:?}");
    assert!(blocks.is_sorted_by(|left, right| left.end <= right.start), "{blocks:?}");
}

/// Has each of the authorities take `each` blocks of a counter, all at once.
pub async fn race(authorities: &[Arc<IdAuthority>], counter: &str, each: usize) -> Result<Vec<Range<u64>>> {
    let task = |index: usize| {
        let (authority, counter) = (authorities[index].clone(), counter.to_owned());
        async move {
            let mut blocks = Vec::new();
            for _ in 0..each {
                blocks.push(authority.reserve(&counter, BLOCK, LIMIT).await?);
            }
            Ok(blocks)
        }
    };
    Ok(concurrently(authorities.len(), task).await?.concat())
}

pub async fn separate_authorities(fixture: &Fixture, count: usize) -> Result<Vec<Arc<IdAuthority>>> {
    let mut authorities = Vec::new();
    for _ in 0..count {
        authorities.push(Arc::new(IdAuthority::new(fixture.peer().await?)));
    }
    Ok(authorities)
}

async fn blocks_are_consecutive_from_one(fixture: Fixture) -> Result<()> {
    let authority = IdAuthority::new(fixture.backend());
    for start in (0..100).map(|block| 1 + block * BLOCK) {
        assert_eq!(authority.reserve("vertex", BLOCK, LIMIT).await?, start..start + BLOCK);
    }
    assert_eq!(authority.reserve("edge", 5, LIMIT).await?, 1..6);
    Ok(())
}

async fn a_used_up_counter_says_so(fixture: Fixture) -> Result<()> {
    let authority = IdAuthority::new(fixture.backend());
    assert_eq!(authority.reserve("vertex", 7, 10).await?, 1..8);
    for (count, limit) in [(3, 10), (u64::MAX, u64::MAX)] {
        assert!(matches!(authority.reserve("vertex", count, limit).await, Err(CoordinationError::Exhausted { .. })));
    }
    assert_eq!(authority.reserve("vertex", 2, 10).await?, 8..10);
    Ok(())
}

async fn raising_a_counter_never_lowers_it(fixture: Fixture) -> Result<()> {
    let authority = IdAuthority::new(fixture.backend());
    authority.raise("vertex", 1000).await?;
    authority.raise("vertex", 10).await?;
    assert_eq!(authority.reserve("vertex", 1, LIMIT).await?, 1000..1001);
    Ok(())
}

async fn counters_survive_a_reopen(fixture: Fixture) -> Result<()> {
    IdAuthority::new(fixture.backend()).reserve("vertex", BLOCK, LIMIT).await?;
    fixture.reopen().await?;
    assert_eq!(IdAuthority::new(fixture.backend()).reserve("vertex", 1, LIMIT).await?.start, BLOCK + 1);
    Ok(())
}

async fn many_tasks_share_one_authority(fixture: Fixture) -> Result<()> {
    let authority = Arc::new(IdAuthority::new(fixture.backend()));
    assert_disjoint(race(&vec![authority; 8], "vertex", 40).await?, 320);
    Ok(())
}

async fn many_authorities_race_for_several_counters(fixture: Fixture) -> Result<()> {
    let authorities = separate_authorities(&fixture, 8).await?;
    let task = |counter: usize| {
        let authorities = authorities.clone();
        async move { race(&authorities, &counter.to_string(), 10).await }
    };
    concurrently(4, task).await?.into_iter().for_each(|blocks| assert_disjoint(blocks, 80));
    Ok(())
}
