//! Random models and signals, and a plain way to fit.

use std::ops::ControlFlow;

use proptest::test_runner::{Config, RngSeed};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use voltrain_statespace::faer::{Mat, MatRef};
use voltrain_statespace::{Data, Fit, Model, Parts, Prior, Refinement, Spline};

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 64, ..Config::default() }
}

pub fn gaussian(rows: usize, columns: usize, seed: u64) -> Mat<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Mat::from_fn(rows, columns, |_, _| StandardNormal.sample(&mut rng))
}

pub fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(values, values.len(), 1)
}

pub fn rms(signals: MatRef<'_, f64>) -> f64 {
    signals.norm_l2() / ((signals.nrows() * signals.ncols()) as f64).sqrt()
}

/// States, inputs, outputs and branches.
pub type Sizes = (usize, usize, usize, usize);

/// Stable for a `gain` of 0.3, and wildly unstable for 3. Knots are uneven, and delays count up from 0.
pub fn random_parts((states, inputs, outputs, branches): Sizes, paired: bool, gain: f64, seed: u64) -> Parts {
    let linear = states + inputs + 1;
    let size = gain / (linear as f64).sqrt();
    let random = |count: usize, salt: usize| -> Vec<f64> {
        gaussian(count, 1, seed + salt as u64).col_as_slice(0).iter().map(|x| size * x).collect()
    };
    let entries = random((states + outputs) * linear, 0);
    let matrix = Mat::from_fn(states + outputs, linear, |row, column| {
        let unread = paired && row.max(column) < states && row / 2 != column / 2;
        if unread { 0.0 } else { entries[row * linear + column] }
    });
    let mut parts = Parts { paired, delays: (0..inputs).collect(), ..Parts::linear(states, matrix) };
    for branch in 0..branches {
        let knots = [-0.2, 0.3, -0.05, 0.0, 0.15][..2 + (branch + seed as usize) % 4].to_vec();
        let mut knots: Vec<f64> = knots.iter().map(|knot| knot * gain / 0.3).collect();
        knots.sort_by(f64::total_cmp);
        let curve = Spline::new(knots.clone(), random(knots.len() + 2, 3 * branch + 1)).unwrap();
        parts = parts
            .with_branch(&random(linear, 3 * branch + 2), curve, &random(states + outputs, 3 * branch + 3))
            .unwrap();
    }
    parts
}

pub fn normalised(fit: &Fit, data: &Data) -> Fit {
    fit.normalised(&fit.trace(data, usize::MAX).unwrap()).unwrap()
}

pub fn refined(fit: &Fit, data: &Data, steps: usize) -> Fit {
    let fit = normalised(fit, data);
    let penalty = Prior::default().penalty(&fit.model, data, 1e-6);
    let refinement = Refinement { steps, ..Refinement::default() };
    refinement.run(&fit, data, &penalty, &mut |_| ControlFlow::Continue(())).unwrap().fit
}

/// A branch of no gain on `direction` · v, with its knots over the data.
pub fn with_branch(fit: &Fit, data: &Data, direction: &[f64]) -> Fit {
    let z = fit.trace(data, usize::MAX).unwrap().signals.subcols(0, direction.len()) * column(direction);
    let reach = z.norm_max();
    let knots = (-5..=5).map(|k| reach * f64::from(k) / 5.0).collect();
    let curve = Spline::through(knots, |z| (z / reach).powi(2) + (z / reach).powi(3)).unwrap();
    let gains = vec![0.0; fit.model.states() + fit.model.outputs()];
    let model = Model::new(fit.model.parts().clone().with_branch(direction, curve, &gains).unwrap()).unwrap();
    Fit { model, ..fit.clone() }
}
