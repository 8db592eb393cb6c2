//! Systems wired from filters and static curves, with no feedback around a curve.

use super::filters::{colour, combine, curve, delay, integrate, low_pass};

pub fn linear(input: &[f64]) -> Vec<f64> {
    // The delayed copy is the larger, which puts the zeros outside the unit circle.
    low_pass(&combine(input, &delay(input, 3), |now, before| 1.5 * before - 0.7 * now), 0.85, 0.35)
}

pub fn many_modes(input: &[f64]) -> Vec<f64> {
    let mut sum = vec![0.0; input.len()];
    for (mode, angle) in [0.11, 0.23, 0.31, 0.47, 0.62, 0.70, 0.93, 1.15].into_iter().enumerate() {
        let gain = (-0.7_f64).powi(mode as i32);
        sum = combine(&sum, &low_pass(input, 1.0 - 0.02 * angle, angle), |sum, mode| sum + gain * mode);
    }
    sum
}

pub fn integrator(input: &[f64]) -> Vec<f64> {
    integrate(&low_pass(&curve(input, |u| 0.05 * u.tanh()), 0.7, 0.2))
}

pub fn wiener(input: &[f64]) -> Vec<f64> {
    curve(&low_pass(input, 0.75, 0.3), |x| 1.5 * (x + 0.3).tanh())
}

pub fn hammerstein(input: &[f64]) -> Vec<f64> {
    low_pass(&curve(input, |u| u + 0.4 * u * u - 0.15 * u * u * u), 0.75, 0.3)
}

pub fn wiener_hammerstein(input: &[f64]) -> Vec<f64> {
    let limiter = |x: f64| if x > 0.0 { (1.5 * x).tanh() / 1.5 } else { x };
    low_pass(&curve(&low_pass(input, 0.7, 0.6), limiter), 0.6, 0.4)
}

pub fn hammerstein_wiener(input: &[f64]) -> Vec<f64> {
    curve(&low_pass(&curve(input, |u| (1.2 * u).tanh()), 0.85, 0.25), |x| (0.8 * x).exp())
}

pub fn parallel_branches(input: &[f64]) -> Vec<f64> {
    let slow = low_pass(&curve(&low_pass(input, 0.9, 0.15), |x| (1.5 * x).tanh()), 0.5, 0.8);
    let fast = low_pass(&curve(&low_pass(input, 0.7, 0.9), |x| x.hypot(0.7)), 0.8, 0.4);
    combine(&slow, &fast, |slow, fast| slow + 0.7 * fast)
}

pub fn clipper(input: &[f64]) -> Vec<f64> {
    curve(&low_pass(input, 0.8, 0.4), |x| x.clamp(-0.8, 1.0))
}

pub fn rectifier(input: &[f64]) -> Vec<f64> {
    low_pass(&curve(&low_pass(input, 0.6, 0.7), f64::abs), 0.8, 0.1)
}

pub fn dead_zone(input: &[f64]) -> Vec<f64> {
    low_pass(&curve(input, |u| u - u.clamp(-0.5, 0.7)), 0.85, 0.3)
}

pub fn few_matter(inputs: &[Vec<f64>]) -> Vec<f64> {
    let last = low_pass(&inputs[inputs.len() - 1], 0.7, 0.5);
    combine(&wiener(&inputs[inputs.len() / 3]), &last, |first, last| first + last * (0.5 + 0.2 * first))
}

pub fn mimo(inputs: &[Vec<f64>], outputs: usize) -> Vec<Vec<f64>> {
    let count = inputs.len();
    let filtered: Vec<_> = (0..count).map(|p| low_pass(&inputs[p], 0.6, 0.4 + 0.5 * p as f64 / count as f64)).collect();
    let output = |l: usize, n: usize| {
        let mixture: f64 = (0..count).map(|p| ((l * (p + 1) + p) as f64).cos() * filtered[p][n]).sum();
        1.5 * (0.7 * mixture / (count as f64).sqrt()).tanh()
            + 0.25 * filtered[l % count][n] * filtered[(l + 1) % count][n]
    };
    (0..outputs).map(|l| (0..inputs[0].len()).map(|n| output(l, n)).collect()).collect()
}

pub fn furnace(inputs: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let sensor = |l: usize| {
        let mut heat = vec![0.0; inputs[0].len()];
        for (p, input) in inputs.iter().enumerate() {
            let time = 30.0 + 170.0 * ((4 * l + p) as f64 * 0.618).fract();
            let gain = 0.2 * 0.6_f64.powi(l.abs_diff(p) as i32);
            heat = combine(&heat, &colour(input, (-time.recip()).exp()), |sum, path| sum + gain * path);
        }
        curve(&heat, |x| x + 0.3 * (x + 0.5).tanh().powi(2))
    };
    (0..4).map(sensor).collect()
}
