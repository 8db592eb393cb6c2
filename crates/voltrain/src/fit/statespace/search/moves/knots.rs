//! Other knots for the same curves.

use rand::seq::SliceRandom;
use voltrain_statespace::{Result, Spline};

use super::scene::{Candidate, Scene};

/// The cells in which the density of knots is worked out: half of equal width, half of equal count.
const CELLS: usize = 256;
/// The shares of the knots that go by width, by count and by bending.
const SHARES: [f64; 3] = [0.3, 0.2, 0.5];
const GROWTH: f64 = 1.7;
/// A curve that one cubic matches to this share of its bending is trusted to go on as that cubic…
const CUBIC: f64 = 0.03;
/// …for this many times the range of its data.
const CUBIC_REACH: f64 = 1.7;

/// The same number placed afresh, more on all curves, and more on single ones.
pub fn starts(scene: &mut Scene<'_>) -> Result<Vec<Candidate>> {
    let parts = scene.parent.fit.model.parts();
    let sorted = |z: faer::ColRef<'_, f64>| {
        let mut z: Vec<f64> = z.iter().copied().collect();
        z.sort_by(f64::total_cmp);
        z
    };
    let arguments: Vec<Vec<f64>> = scene.trace.arguments.col_iter().map(sorted).collect();
    let all: Vec<usize> = (0..parts.curves.len()).collect();
    let mut singles = all.clone();
    singles.shuffle(scene.rng);
    let mut choices = vec![Vec::new(), all.clone()];
    choices.extend(singles.iter().take(if all.len() > 1 { 2 } else { 0 }).map(|&branch| vec![branch]));
    let mut starts = Vec::new();
    for growing in choices.iter().filter(|_| !all.is_empty()) {
        let mut parts = parts.clone();
        for (branch, (curve, z)) in parts.curves.iter_mut().zip(&arguments).enumerate() {
            let count = curve.knots().len();
            let more =
                ((count as f64 * GROWTH) as usize).clamp(scene.bench.tuning.knots, scene.bench.tuning.most_knots);
            *curve = if growing.contains(&branch) { placed(curve, z, more)? } else { simplest(curve, z)? };
        }
        starts.push(scene.bench.child(scene.parent, parts)?);
    }
    Ok(starts)
}

fn placed(curve: &Spline, sorted: &[f64], count: usize) -> Result<Spline> {
    Spline::through(spread(sorted, &|z| curve.value(z), count), |z| curve.value(z))
}

/// One cubic if that will do, or else as many knots as before.
fn simplest(curve: &Spline, sorted: &[f64]) -> Result<Spline> {
    let cubic = placed(curve, sorted, 2)?;
    let [low, high] = [sorted[0], sorted[sorted.len() - 1]];
    let inner = || (1..40).map(|k| low + (high - low) * f64::from(k) / 40.0);
    let slope = (cubic.value(high) - cubic.value(low)) / (high - low);
    let bending: f64 = inner().map(|z| (cubic.value(z) - cubic.value(low) - slope * (z - low)).powi(2)).sum();
    let miss: f64 = inner().map(|z| (cubic.value(z) - curve.value(z)).powi(2)).sum();
    if miss > CUBIC * CUBIC * bending {
        return placed(curve, sorted, curve.knots().len());
    }
    let [a, b, c, d] = cubic.pieces()[1];
    let beyond = (CUBIC_REACH - 1.0) * (high - low) / 2.0;
    Spline::through(vec![low - beyond, high + beyond], |z| a + (z - low) * (b + (z - low) * (c + (z - low) * d)))
}

/// `count` knots from the least to the greatest of `sorted`, closer where the data is dense and `curve` bends.
pub fn spread(sorted: &[f64], curve: &dyn Fn(f64) -> f64, count: usize) -> Vec<f64> {
    let last = sorted.len() - 1;
    let range = sorted[last] - sorted[0];
    let half = CELLS / 2;
    let even = (0..=half).map(|k| sorted[0] + range * k as f64 / half as f64);
    let mut edges: Vec<f64> = even.chain((1..half).map(|k| sorted[k * last / half])).collect();
    edges.sort_by(f64::total_cmp);
    edges.dedup_by(|later, earlier| *later - *earlier < 1e-3 * range);
    let slope = |z: f64| (curve(z + 1e-4 * range) - curve(z - 1e-4 * range)) / (2e-4 * range);
    let masses = |cell: &[f64]| {
        let width = cell[1] - cell[0];
        let rows = sorted.partition_point(|&z| z < cell[1]) - sorted.partition_point(|&z| z < cell[0]);
        // Rows that pile up at one value, as an idle record's do, need no more knots than a dense stretch.
        let density = (rows as f64 / sorted.len() as f64 * range / width).min(8.0);
        let bending = (slope(cell[1]) - slope(cell[0])).abs() * width * (density + 0.1).sqrt();
        [width, density * width, bending.sqrt()]
    };
    let masses: Vec<[f64; 3]> = edges.windows(2).map(masses).collect();
    let totals = [0, 1, 2].map(|kind| masses.iter().map(|mass| mass[kind]).sum::<f64>() + f64::MIN_POSITIVE);
    let mut running = vec![0.0];
    for mass in &masses {
        running.push(
            running[running.len() - 1] + (0..3).map(|kind| SHARES[kind] * mass[kind] / totals[kind]).sum::<f64>(),
        );
    }
    let inner = (1..count - 1).map(|k| {
        let wanted = running[masses.len()] * k as f64 / (count - 1) as f64;
        let cell = running.partition_point(|&mass| mass <= wanted).saturating_sub(1);
        let share = (wanted - running[cell]) / running.get(cell + 1).map_or(1.0, |next| next - running[cell]);
        edges[cell] + share * edges.get(cell + 1).map_or(0.0, |next| next - edges[cell])
    });
    std::iter::once(sorted[0]).chain(inner).chain([sorted[last]]).collect()
}
