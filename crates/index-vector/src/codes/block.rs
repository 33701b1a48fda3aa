//! A partition's codes, laid out for scanning 64 vectors at a time.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, u8x16, u8x64, u16x32};

use super::tables::Tables;
use super::{Candidate, Entry, Probe, Shortlist, Source};
use crate::simd;

const LANES: usize = 64;
/// An estimated product's standard deviation, over the code's scale and the length of the other vector.
const DEVIATION: f32 = 0.6;

pub struct Block {
    /// For each group, one row for each byte of a code.
    rows: Vec<Row>,
    groups: Vec<Factors>,
    sources: Vec<Source>,
}

/// Vector `i` of a group is at byte `2i`, and vector `32 + i` at byte `2i + 1`.
#[derive(Clone)]
#[repr(align(64))]
struct Row([u8; LANES]);

#[derive(Clone)]
#[repr(align(64))]
struct Factors {
    scales: [f32; LANES],
    shifted_norms: [f32; LANES],
    norms: [f32; LANES],
}

/// What a scan estimates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// The squared distance, widened by this share of itself.
    Squared { slack: f32 },
    /// Minus twice the dot product.
    Product,
}

/// The estimate is `offset + the vector's own term - 2 * scale * product`.
struct Terms<'a> {
    tables: &'a Tables,
    offset: f32,
    own: Own,
    /// Times the scale, how far off it may be.
    margin: f32,
    slack: f32,
}

enum Own {
    Nothing,
    Norm,
    ShiftedNorm,
}

impl Block {
    pub fn new(entries: &[Entry]) -> Self {
        let code_bytes = entries.first().map_or(0, |entry| entry.code().len());
        let blank = Factors { scales: [0.0; LANES], shifted_norms: [0.0; LANES], norms: [0.0; LANES] };
        let mut groups = vec![blank; entries.len().div_ceil(LANES)];
        let mut rows = vec![Row([0; LANES]); groups.len() * code_bytes];
        for (at, entry) in entries.iter().enumerate() {
            let (group, lane) = (&mut groups[at / LANES], at % LANES);
            [group.norms[lane], group.shifted_norms[lane], group.scales[lane]] = entry.factors();
            for (row, &byte) in rows[at / LANES * code_bytes..].iter_mut().zip(entry.code()) {
                row.0[lane % 32 * 2 + lane / 32] = byte;
            }
        }
        Self { rows, groups, sources: entries.iter().map(Entry::source).collect() }
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..]) + size_of_val(&self.groups[..]) + size_of_val(&self.sources[..])
    }

    /// Offers each vector that reaches under the bar, within `deviations`, as the item that `admit` makes of its place.
    pub fn scan<T>(
        &self,
        probe: &Probe,
        centroid: &[f32],
        form: Form,
        deviations: f32,
        shortlist: &mut Shortlist<T>,
        admit: impl Fn(usize) -> Option<T>,
    ) {
        let margin = |length: f32| 2.0 * DEVIATION * deviations * length;
        let centred;
        let terms = match form {
            Form::Product => {
                let offset = -2.0 * simd::dot(probe.query, centroid);
                Terms { tables: &probe.tables, offset, own: Own::Nothing, margin: margin(probe.length), slack: 0.0 }
            }
            Form::Squared { slack } => {
                let offset = simd::squared_distance(probe.query, centroid);
                let margin = margin(offset.sqrt());
                if probe.tables.noise() < DEVIATION / 3.0 * offset.sqrt() {
                    Terms { tables: &probe.tables, offset, own: Own::ShiftedNorm, margin, slack }
                } else {
                    // The query is far nearer to the centroid than to the origin, so its tables are too coarse.
                    centred = Tables::new(probe.rotation, &simd::difference(probe.query, centroid));
                    Terms { tables: &centred, offset, own: Own::Norm, margin, slack }
                }
            }
        };
        dispatch!(Level::new(), simd => self.scan_groups(simd, &terms, shortlist, admit));
    }

    #[inline(always)]
    fn scan_groups<S: Simd, T>(
        &self,
        simd: S,
        terms: &Terms,
        shortlist: &mut Shortlist<T>,
        admit: impl Fn(usize) -> Option<T>,
    ) {
        let Tables { lookups, step, base } = terms.tables;
        for (index, (rows, group)) in self.rows.chunks_exact(lookups.len()).zip(&self.groups).enumerate() {
            let sums = look_up(simd, rows, lookups);
            let own = match terms.own {
                Own::Nothing => &[0.0; LANES],
                Own::Norm => &group.norms,
                Own::ShiftedNorm => &group.shifted_norms,
            };
            let (mut lowers, mut uppers, mut under) = ([0.0; LANES], [0.0; LANES], 0);
            for start in [0, 16, 32, 48] {
                let lanes = start..start + 16;
                let scales = f32x16::from_slice(simd, &group.scales[lanes.clone()]);
                let products = f32x16::from_slice(simd, &sums[lanes.clone()]).mul_add(-2.0 * step, -2.0 * base);
                let estimates = products.mul_add(scales, f32x16::from_slice(simd, &own[lanes.clone()]) + terms.offset);
                let margins = scales.mul_add(terms.margin, estimates.abs() * terms.slack);
                under |= (estimates - margins).simd_lt(shortlist.bar()).to_bitmask() << start;
                (estimates - margins).store_slice(&mut lowers[lanes.clone()]);
                (estimates + margins).store_slice(&mut uppers[lanes]);
            }
            under &= u64::MAX >> LANES.saturating_sub(self.sources.len() - index * LANES);
            while under != 0 {
                let lane = under.trailing_zeros() as usize;
                under &= under - 1;
                if lowers[lane] < shortlist.bar()
                    && let Some(item) = admit(index * LANES + lane)
                {
                    shortlist.push(Candidate { lower: lowers[lane], upper: uppers[lane], item });
                }
            }
        }
    }
}

/// The sum of each vector's lookups.
#[inline(always)]
fn look_up<S: Simd>(simd: S, rows: &[Row], lookups: &[[[u8; 16]; 2]]) -> [f32; LANES] {
    let (mut both, mut odd) = (u16x32::splat(simd, 0), u16x32::splat(simd, 0));
    for (row, [low, high]) in rows.iter().zip(lookups) {
        let codes = u8x64::load_array_ref(simd, &row.0);
        let shifted: u8x64<S> = (codes.bitcast::<u16x32<S>>() >> 4).bitcast();
        let low = u8x64::block_splat(u8x16::load_array_ref(simd, low)).swizzle_dyn_within_blocks(codes & 15);
        let high = u8x64::block_splat(u8x16::load_array_ref(simd, high)).swizzle_dyn_within_blocks(shifted & 15);
        let pairs: u16x32<S> = (low + high).bitcast();
        both += pairs;
        odd += pairs >> 8;
    }
    let mut sums = [0.0; LANES];
    for (sum, &whole) in sums.iter_mut().zip([(both - (odd << 8)).to_array(), odd.to_array()].as_flattened()) {
        *sum = whole.into();
    }
    sums
}
