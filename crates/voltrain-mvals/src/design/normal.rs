//! AᵀA and Aᵀy of a design, summed over its blocks.
//!
//! The entry Σ uᵢuⱼ·eₖeₘ does not change when i and j swap, nor when k and m do. Only distinct pairs are multiplied:
//! N·I²K²/2 flops, half of a symmetric product, and several outputs cost no more than one.

use faer::Mat;
use voltrain_lift::block::{BLOCK, Column, correlate, fold_blocks, resized, sum_products};

use super::{Design, Dimensions, added};

/// Pairs formed at a time from the longer factor: few enough to stay in cache.
const PANEL: usize = 48;

/// The normal equations of a [`Design`].
#[derive(Debug, Clone)]
pub struct NormalEquations {
    /// The lower triangle of AᵀA.
    pub gram: Mat<f64>,
    /// Aᵀ(y − A·weights), for the weights given.
    pub moment: Vec<f64>,
    /// ‖y − A·weights‖².
    pub squares: f64,
}

impl NormalEquations {
    /// What [`NormalEquations::new`] costs.
    pub fn flops(size: Dimensions) -> f64 {
        let pairs = |n: usize| n as f64 * (n as f64 + 1.0) / 2.0;
        let lifted = pairs(size.width);
        let environment = pairs(size.span);
        size.samples as f64 * (2.0 * lifted * environment + 8.0 * (lifted + environment * size.outputs as f64))
    }

    /// The equations for a step away from `weights`.
    pub fn new(design: &dyn Design, weights: &[f64]) -> Self {
        let size @ Dimensions { outputs, width, span, .. } = design.dimensions();
        let lifted_is_longer = width >= span;
        let long = pairs(width.max(span));
        let short = pairs(width.min(span));
        let products = long.len() * short.len();
        let unknowns = size.unknowns();
        let run = |blocks| {
            let mut sums = vec![0.0; products + unknowns + 1];
            let mut panel = Vec::new();
            let mut all_short = Vec::new();
            let mut scratch = Vec::new();
            let mut residual = vec![Column::ZERO; outputs];
            design.visit(blocks, &mut |block| {
                let (sums, rest) = sums.split_at_mut(products);
                let factors = [(block.lifted, 1), (block.environment(&mut scratch), outputs)];
                let longer = factors[usize::from(!lifted_is_longer)];
                let shorter = factors[usize::from(lifted_is_longer)];
                let all_short = multiply_pairs(&mut all_short, shorter, &short);
                for (some, sums) in long.chunks(PANEL).zip(sums.chunks_mut(PANEL * short.len())) {
                    correlate(sums, multiply_pairs(&mut panel, longer, some), all_short);
                }
                block.residual(&mut residual, weights, &mut scratch);
                block.add_adjoint(&mut rest[..unknowns], &residual, &mut scratch);
                rest[unknowns] += super::squares(&residual);
            });
            sums
        };
        let sums = fold_blocks(size.blocks(), (2 * BLOCK * products) as f64, &run, &added);

        // Where each pair of the longer factor starts in `sums`, and how far apart the shorter factor's pairs lie.
        let places: Vec<_> = (0..long.len())
            .map(|pair| (pair - pair % PANEL, pair % PANEL))
            .map(|(start, offset)| (start * short.len() + offset, PANEL.min(long.len() - start)))
            .collect();
        let mut gram = Mat::zeros(unknowns, unknowns);
        for column in 0..unknowns {
            let j = column % width;
            let m = column / width;
            for (k, entries) in gram.col_as_slice_mut(column).chunks_mut(width).enumerate().skip(m) {
                for (i, entry) in entries.iter_mut().enumerate() {
                    let lifted = pair_index(i, j);
                    let environment = pair_index(k, m);
                    let (long, short) = if lifted_is_longer { (lifted, environment) } else { (environment, lifted) };
                    *entry = sums[places[long].0 + places[long].1 * short];
                }
            }
        }
        Self { gram, moment: sums[products..][..unknowns].to_vec(), squares: sums[products + unknowns] }
    }
}

/// All (i, j) with j ≤ i < n, in the order of [`pair_index`].
pub(crate) fn pairs(n: usize) -> Vec<(usize, usize)> {
    (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))).collect()
}

pub(crate) fn pair_index(i: usize, j: usize) -> usize {
    i.max(j) * (i.max(j) + 1) / 2 + i.min(j)
}

/// For each pair of entries of a factor, their product summed over the `outputs` columns that each entry has.
fn multiply_pairs<'a>(
    out: &'a mut Vec<Column>,
    (factor, outputs): (&[Column], usize),
    pairs: &[(usize, usize)],
) -> &'a [Column] {
    let out = resized(out, pairs.len());
    for (out, &(i, j)) in out.iter_mut().zip(pairs) {
        sum_products(out, &factor[i * outputs..], 1, &factor[j * outputs..][..outputs]);
    }
    out
}
