//! Timing one workload on both sides: the same parameters, in turns, with every answer compared.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use yanus::{Graph, Value};

use super::workloads::{BY_ID, ONE_HOP, Workload};
use crate::peer::{Order, TinkerGraph, difference};

/// The most queries in one turn. Their answers are held until the turn ends.
const LONGEST_TURN: usize = 10_000;
/// The sides take at least this many timed turns each, so that a disturbance does not fall on one alone.
const FEWEST_TURNS: usize = 3;

pub struct Race<'a> {
    pub graph: &'a Graph,
    pub peer: Option<TinkerGraph>,
    pub random: Rng,
    pub people: u32,
    pub budget: Duration,
}

/// How long each side took for the same queries.
#[derive(Default)]
pub struct Times {
    pub queries: usize,
    pub ours: Duration,
    pub theirs: Option<Duration>,
}

#[derive(Clone, Copy)]
enum Side {
    Yanus,
    Peer,
}

impl Race<'_> {
    /// Reads each person and their edges once, so that no workload pays for a cold cache.
    pub async fn touch_everyone(&mut self) -> Result<()> {
        for people in Vec::from_iter(0..i64::from(self.people)).chunks(LONGEST_TURN) {
            self.turn(&BY_ID, people, &mut Times::default()).await?;
            self.turn(&ONE_HOP, people, &mut Times::default()).await?;
        }
        Ok(())
    }

    pub async fn run(&mut self, workload: &Workload) -> Result<Times> {
        let slower = self.warm_up(Side::Yanus, workload).await?.max(self.warm_up(Side::Peer, workload).await?);
        let queries = self.budget.div_duration_f64(slower) as usize;
        let length = (queries / FEWEST_TURNS).clamp(1, LONGEST_TURN);
        let mut times = Times::default();
        for _ in 0..(queries / length).max(FEWEST_TURNS) {
            let parameters = self.draw(workload, length);
            self.turn(workload, &parameters, &mut times).await?;
        }
        Ok(times)
    }

    /// Runs ever longer turns until the budget is spent. Gives the time of a query in the last.
    async fn warm_up(&mut self, side: Side, workload: &Workload) -> Result<Duration> {
        let (mut spent, mut length) = (Duration::ZERO, 1);
        loop {
            let parameters = self.draw(workload, length);
            let elapsed = match (side, &mut self.peer) {
                (Side::Yanus, _) => time_yanus(self.graph, workload, &parameters).await?.0,
                (Side::Peer, Some(peer)) => peer.run(workload.name, &parameters)?.0,
                (Side::Peer, None) => return Ok(Duration::ZERO),
            };
            spent += elapsed;
            if spent >= self.budget {
                return Ok(elapsed / length as u32);
            }
            if elapsed < self.budget / 8 {
                length = LONGEST_TURN.min(length * 2);
            }
        }
    }

    async fn turn(&mut self, workload: &Workload, parameters: &[i64], times: &mut Times) -> Result<()> {
        let (elapsed, ours) = time_yanus(self.graph, workload, parameters).await?;
        times.queries += parameters.len();
        times.ours += elapsed;
        let Some(peer) = &mut self.peer else { return Ok(()) };
        let (elapsed, theirs) = peer.run(workload.name, parameters)?;
        *times.theirs.get_or_insert_default() += elapsed;
        ensure!(theirs.len() == ours.len(), "TinkerGraph answered {} of {} queries", theirs.len(), ours.len());
        for ((&parameter, ours), theirs) in parameters.iter().zip(&ours).zip(&theirs) {
            if let Some(difference) = difference(ours, theirs, Order::Any) {
                bail!("the answers to {} differ: {difference}", (workload.traversal)(parameter));
            }
        }
        Ok(())
    }

    fn draw(&mut self, workload: &Workload, count: usize) -> Vec<i64> {
        (0..count).map(|_| workload.parameter.draw(&mut self.random, self.people)).collect()
    }
}

/// Each query is built, planned and run in a transaction of its own, all within the time.
async fn time_yanus(graph: &Graph, workload: &Workload, parameters: &[i64]) -> Result<(Duration, Vec<Vec<Value>>)> {
    let mut answers = Vec::with_capacity(parameters.len());
    let started = Instant::now();
    for &parameter in parameters {
        answers.push(graph.query((workload.traversal)(parameter)).await?);
    }
    Ok((started.elapsed(), answers))
}
