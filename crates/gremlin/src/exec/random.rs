//! Random numbers. Under `SeedStrategy` each step draws the sequence that `java.util.Random` gives for the seed.

use yanus_graph_codec::Value;

use super::Run;
use crate::plan::Traits;

/// One step's source of random numbers.
#[derive(Clone, Copy, Default)]
pub(crate) struct Dice {
    pub(crate) seed: Option<i64>,
}

impl Dice {
    /// The step's generator, which lasts as long as the query.
    pub(crate) fn generator<'r>(&self, run: &'r mut Run<'_>) -> &'r mut JavaRandom {
        let fresh = || JavaRandom::new(self.seed.unwrap_or_else(|| fastrand::i64(..)));
        run.generators.entry(std::ptr::from_ref(self).addr()).or_insert_with(fresh)
    }

    /// With a seed, the order of draws is part of the answer.
    pub(crate) fn traits(&self, own: Traits) -> Traits {
        match self.seed {
            None => own,
            Some(_) if own.contains(Traits::BARRIER) => own | Traits::DRAWS,
            Some(_) => own | Traits::DRAWS | Traits::STEPWISE,
        }
    }
}

/// The linear congruential generator that Java specifies.
pub(crate) struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;
    const BITS: u32 = 48;

    fn new(seed: i64) -> Self {
        Self(seed as u64 ^ Self::MULTIPLIER)
    }

    fn bits(&mut self, count: u32) -> u64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) & ((1 << Self::BITS) - 1);
        self.0 >> (Self::BITS - count)
    }

    /// From 0 up to, but not including, 1.
    pub(crate) fn fraction(&mut self) -> f64 {
        ((self.bits(26) << 27) + self.bits(27)) as f64 / (1u64 << 53) as f64
    }

    /// The bound must not be zero.
    pub(crate) fn below(&mut self, bound: usize) -> usize {
        const RANGE: u64 = 1 << 31;
        let bound = (bound as u64).min(RANGE);
        loop {
            let drawn = self.bits(31);
            if bound.is_power_of_two() {
                return (drawn * bound / RANGE) as usize;
            }
            // The last, partial stretch of the range would favour small results.
            if drawn - drawn % bound + bound <= RANGE {
                return (drawn % bound) as usize;
            }
        }
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }
}

/// Where a `java.util.HashMap` of `size` entries keeps a key. Only strings, booleans and the usual numbers spread out.
pub(crate) fn java_bucket(key: &Value, size: usize) -> usize {
    let folded = |bits: u64| (bits ^ bits >> 32) as u32;
    let hash = match key {
        Value::String(text) => {
            text.encode_utf16().fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
        }
        Value::Bool(truth) => {
            if *truth {
                1231
            } else {
                1237
            }
        }
        Value::Int(number) => *number as u32,
        Value::Long(number) => folded(*number as u64),
        Value::Double(number) => folded(number.to_bits()),
        _ => 0,
    };
    (hash ^ hash >> 16) as usize % (size * 4).div_ceil(3).next_power_of_two().max(16)
}
