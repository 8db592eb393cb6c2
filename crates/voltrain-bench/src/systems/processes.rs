//! Tanks, circuits and other systems of one or two states with a curve in their feedback.

/// The lower tank's level in cm, by ten Euler steps a sample.
pub fn two_tanks(pump: &[f64]) -> Vec<f64> {
    const BRIM: f64 = 10.0;
    let mut upper = 0.0_f64;
    let mut lower = 0.0_f64;
    let next = |&voltage: &f64| {
        let measured = lower;
        for _ in 0..10 {
            let drained = 0.075 * upper.sqrt();
            let filled = upper + 0.055 * voltage - drained;
            upper = filled.min(BRIM);
            // Half of what spills from the upper tank lands in the lower one.
            lower = (lower + drained + 0.5 * (filled - upper) - 0.077 * lower.sqrt()).min(BRIM);
        }
        measured
    };
    pump.iter().map(next).collect()
}

/// One state, by `steps` Euler steps a sample. `rate` is given the input and the state.
fn first_order(input: &[f64], steps: usize, rate: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let mut state = 0.0;
    let next = |&input: &f64| {
        for _ in 0..steps {
            state += rate(input, state) / steps as f64;
        }
        state
    };
    input.iter().map(next).collect()
}

pub fn diode_limiter(input: &[f64]) -> Vec<f64> {
    first_order(input, 64, |source, voltage| 0.3 * (source - voltage) - 0.01 * (6.0 * voltage).sinh())
}

pub fn peak_detector(input: &[f64]) -> Vec<f64> {
    first_order(input, 4, |source, voltage| 0.6 * (source - voltage).max(0.0) - 0.04 * voltage)
}

pub fn rate_limiter(input: &[f64]) -> Vec<f64> {
    first_order(input, 1, |demand, position| (0.5 * (demand - position)).clamp(-0.15, 0.15))
}

pub fn bilinear(input: &[f64]) -> Vec<f64> {
    first_order(input, 4, |flow, state| 0.15 * (flow - state) - 0.06 * flow * state)
}

/// Full at first, and nearly empty after 12,000 samples. The load is the input plus one.
pub fn battery(input: &[f64]) -> Vec<f64> {
    let mut charge = 1.0_f64;
    let mut polarisation = 0.0;
    let next = |&input: &f64| {
        let current = 1.0 + input;
        charge -= current / 14_000.0;
        polarisation += (0.02 * current - polarisation) / 40.0;
        3.3 + 0.8 * charge * charge - 0.5 * (-10.0 * charge).exp() - 0.03 * current - polarisation
    };
    input.iter().map(next).collect()
}

/// As [`battery`], but it is given the load itself, and the charge stops at empty.
pub fn cell(load: &[f64]) -> Vec<f64> {
    let mut charge = 1.0_f64;
    let [mut fast, mut slow, mut warmth] = [0.0_f64; 3];
    let next = |&current: &f64| {
        let resistance = (1.0 + 1.5 * (-6.0 * charge).exp()) * (-0.1 * warmth).exp();
        charge = (charge - current / 14_000.0).max(0.0);
        warmth += (current * current - warmth) / 600.0;
        fast += (0.02 * resistance * current.asinh() - fast) / 8.0;
        slow += (0.03 * resistance * current - slow) / 150.0;
        let open_circuit = 3.4 + 0.7 * charge + 0.03 * (9.0 * charge).sin() - 0.5 * (-10.0 * charge).exp();
        open_circuit - 0.04 * resistance * current - fast - slow
    };
    load.iter().map(next).collect()
}

/// The level is read through a lag.
pub fn vessel(inflow: &[f64], outflow: &[f64]) -> Vec<f64> {
    let [mut volume, mut reading] = [0.0_f64; 2];
    let next = |(inflow, outflow): (&f64, &f64)| {
        volume += 0.004 * (inflow - 0.7 * outflow);
        reading += (volume + 0.5 * (1.0 + 4.0 * volume * volume).sqrt().ln() - reading) / 6.0;
        reading
    };
    inflow.iter().zip(outflow).map(next).collect()
}

/// The heater's power is the square of its voltage, which is the input plus two.
pub fn oven(input: &[f64]) -> Vec<f64> {
    let [mut heat, mut reading] = [1.0_f64; 2];
    let next = |&input: &f64| {
        heat += ((2.0 + input).powi(2) / 5.0 - 0.7 * heat - 0.3 * heat.powi(4)) / 2000.0;
        reading += (heat - reading) / 25.0;
        reading
    };
    input.iter().map(next).collect()
}
