//! The two matrix products on a block, as register tiles. The operands are already aligned and in cache, so
//! unlike a general matrix product these pack nothing, which is what pays at the narrow shapes of a core.

use pulp::{Arch, Simd, WithSimd};

use super::{BLOCK, Column};

/// `out` = `columns` · W, with W (columns × out) in column-major `weights`. Costs 2·BLOCK flops per weight.
pub fn combine(out: &mut [Column], columns: &[Column], weights: &[f64]) {
    assert_eq!(weights.len(), columns.len() * out.len());
    Arch::new().dispatch(Combine { out, columns, weights });
}

/// `out` += `a`ᵀ · `b`, with `out` (a × b) in column-major order. Costs 2·BLOCK flops per entry.
pub fn correlate(out: &mut [f64], a: &[Column], b: &[Column]) {
    assert_eq!(out.len(), a.len() * b.len());
    Arch::new().dispatch(Correlate { out, a, b });
}

/// Covers `0..$count` with tiles of up to six, running `$tile` with the start in `$at` and the size in const `$K`.
macro_rules! for_tiles {
    ($count:expr, |$at:ident, $K:ident| $tile:expr) => {{
        let mut $at = 0;
        while $at < $count {
            // Seven and eight are split evenly, since a tile of one or two cannot keep the multipliers busy.
            $at += match $count - $at {
                1 => for_tiles!(@ 1, $K, $tile),
                2 => for_tiles!(@ 2, $K, $tile),
                3 => for_tiles!(@ 3, $K, $tile),
                4 | 7 | 8 => for_tiles!(@ 4, $K, $tile),
                5 => for_tiles!(@ 5, $K, $tile),
                _ => for_tiles!(@ 6, $K, $tile),
            };
        }
    }};
    (@ $size:literal, $K:ident, $tile:expr) => {{
        const $K: usize = $size;
        $tile;
        $K
    }};
}

struct Combine<'a> {
    out: &'a mut [Column],
    columns: &'a [Column],
    weights: &'a [f64],
}

impl WithSimd for Combine<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        if S::REGISTER_COUNT >= 32 { self.run::<S, 4>(simd) } else { self.run::<S, 2>(simd) }
    }
}

impl Combine<'_> {
    #[inline(always)]
    fn run<S: Simd, const V: usize>(&mut self, simd: S) {
        for strip in 0..BLOCK / (V * S::F64_LANES) {
            for_tiles!(self.out.len(), |at, K| self.tile::<S, V, K>(simd, strip, at));
        }
    }

    /// V vectors of samples by K outputs.
    #[inline(always)]
    fn tile<S: Simd, const V: usize, const K: usize>(&mut self, simd: S, strip: usize, at: usize) {
        let width = self.columns.len();
        let weights: [&[f64]; K] = std::array::from_fn(|k| &self.weights[(at + k) * width..][..width]);
        let mut sums = [[simd.splat_f64s(0.0); V]; K];
        for (i, column) in self.columns.iter().enumerate() {
            let samples = &S::as_simd_f64s(&column.0).0[strip * V..][..V];
            for k in 0..K {
                let weight = simd.splat_f64s(weights[k][i]);
                for v in 0..V {
                    sums[k][v] = simd.mul_add_e_f64s(samples[v], weight, sums[k][v]);
                }
            }
        }
        for (column, sum) in self.out[at..at + K].iter_mut().zip(&sums) {
            S::as_mut_simd_f64s(&mut column.0).0[strip * V..][..V].copy_from_slice(sum);
        }
    }
}

struct Correlate<'a> {
    out: &'a mut [f64],
    a: &'a [Column],
    b: &'a [Column],
}

impl WithSimd for Correlate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for_tiles!(self.b.len(), |at, K| self.panel::<S, K>(simd, at));
    }
}

impl Correlate<'_> {
    /// All of `a` against K columns of `b`, which stay in the L1 cache.
    #[inline(always)]
    fn panel<S: Simd, const K: usize>(&mut self, simd: S, at: usize) {
        let mut i = 0;
        while i < self.a.len() {
            i += match self.a.len() - i {
                4.. if S::REGISTER_COUNT >= 32 => self.tile::<S, 4, K>(simd, i, at),
                2.. => self.tile::<S, 2, K>(simd, i, at),
                _ => self.tile::<S, 1, K>(simd, i, at),
            };
        }
    }

    #[inline(always)]
    fn tile<S: Simd, const J: usize, const K: usize>(&mut self, simd: S, i: usize, at: usize) -> usize {
        let a = &self.a[i..i + J];
        let b = &self.b[at..at + K];
        let mut sums = [[simd.splat_f64s(0.0); J]; K];
        for n in 0..BLOCK / S::F64_LANES {
            for k in 0..K {
                let right = S::as_simd_f64s(&b[k].0).0[n];
                for j in 0..J {
                    sums[k][j] = simd.mul_add_e_f64s(S::as_simd_f64s(&a[j].0).0[n], right, sums[k][j]);
                }
            }
        }
        for (k, sums) in sums.iter().enumerate() {
            let out = &mut self.out[(at + k) * self.a.len() + i..][..J];
            for j in 0..J {
                out[j] += simd.reduce_sum_f64s(sums[j]);
            }
        }
        J
    }
}
