//! Linear filters and static curves, each from a whole signal to a whole signal. All start at rest.

/// Two poles at radius·exp(±i·angle), with a gain of one at rest.
pub fn low_pass(signal: &[f64], radius: f64, angle: f64) -> Vec<f64> {
    let a1 = 2.0 * radius * angle.cos();
    let a2 = -radius * radius;
    let mut past = [0.0; 2];
    let next = |&x: &f64| {
        past = [a1 * past[0] + a2 * past[1] + (1.0 - a1 - a2) * x, past[0]];
        past[0]
    };
    signal.iter().map(next).collect()
}

/// One pole, with the gain that keeps the variance of white noise.
pub fn colour(signal: &[f64], pole: f64) -> Vec<f64> {
    let gain = (1.0 - pole * pole).sqrt();
    let mut state = 0.0;
    let next = |&x: &f64| {
        state = pole * state + gain * x;
        state
    };
    signal.iter().map(next).collect()
}

pub fn delay(signal: &[f64], samples: usize) -> Vec<f64> {
    std::iter::repeat_n(0.0, samples).chain(signal.iter().copied()).take(signal.len()).collect()
}

pub fn integrate(signal: &[f64]) -> Vec<f64> {
    let mut total = 0.0;
    let next = |&x: &f64| {
        total += x;
        total
    };
    signal.iter().map(next).collect()
}

pub fn curve(signal: &[f64], function: impl Fn(f64) -> f64) -> Vec<f64> {
    signal.iter().copied().map(function).collect()
}

pub fn combine(first: &[f64], second: &[f64], function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    first.iter().zip(second).map(|(&a, &b)| function(a, b)).collect()
}
