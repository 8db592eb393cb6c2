//! Masses, springs, friction and play. The unit of time is one sample.

/// Integration steps in a sample, enough for the steepest friction curve here.
const STEPS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Motion {
    position: f64,
    velocity: f64,
}

/// The positions of a unit mass, by semi-implicit Euler steps. `acceleration` is given the input, once a step.
fn positions(input: &[f64], steps: usize, mut acceleration: impl FnMut(f64, Motion) -> f64) -> Vec<f64> {
    let mut motion = Motion::default();
    let next = |&force: &f64| {
        for _ in 0..steps {
            motion.velocity += acceleration(force, motion) / steps as f64;
            motion.position += motion.velocity / steps as f64;
        }
        motion.position
    };
    input.iter().map(next).collect()
}

/// Coulomb friction, rounded over a small range of velocities.
fn dry_friction(velocity: f64) -> f64 {
    0.03 * (velocity / 0.005).tanh()
}

pub fn resonant(input: &[f64]) -> Vec<f64> {
    positions(input, 1, |force, Motion { position, velocity }| {
        0.06 * force - 0.05 * velocity - 0.25 * (position + 0.03 * position.powi(3))
    })
}

pub fn lightly_damped(input: &[f64]) -> Vec<f64> {
    positions(input, STEPS, |force, Motion { position, velocity }| {
        0.02 * force - 0.005 * velocity - 0.25 * (position + 0.005 * position.powi(3))
    })
}

pub fn duffing(input: &[f64]) -> Vec<f64> {
    positions(input, STEPS, |force, Motion { position, velocity }| {
        0.1 * force - 0.12 * velocity - 0.2 * (position + 0.25 * position.powi(3))
    })
}

pub fn friction(input: &[f64]) -> Vec<f64> {
    positions(input, STEPS, |force, Motion { position, velocity }| {
        0.08 * force - 0.08 * velocity - dry_friction(velocity) - 0.1 * position
    })
}

pub fn free_axis(input: &[f64]) -> Vec<f64> {
    positions(input, STEPS, |force, Motion { velocity, .. }| 0.08 * force - 0.2 * velocity - dry_friction(velocity))
}

fn slide_acceleration(force: f64, velocity: f64) -> f64 {
    let grip = (0.8 + 0.08 * (-(velocity / 0.15).powi(2)).exp()) * (velocity / 0.02).tanh();
    0.012 * (force - 0.7 * velocity - grip - 0.1 - 0.1 * velocity.max(0.0))
}

pub fn slide(input: &[f64]) -> Vec<f64> {
    positions(input, 1, |force, Motion { velocity, .. }| slide_acceleration(force, velocity))
}

/// The force with which a controller makes the slide follow these speeds.
pub fn slide_drive(speeds: &[f64]) -> Vec<f64> {
    let mut target = 0.0;
    let mut forces = Vec::new();
    positions(speeds, 1, |speed, Motion { position, velocity }| {
        target += speed;
        let force = 8.0 * (speed - velocity) + 0.2 * (target - position);
        forces.push(force);
        slide_acceleration(force, velocity)
    });
    forces
}

pub fn ship(input: &[f64]) -> Vec<f64> {
    let mut rudder = 0.0;
    positions(input, 1, |demand, Motion { velocity, .. }| {
        rudder += (demand - rudder) / 4.0;
        (rudder - 0.4 * velocity - 0.6 * velocity.powi(3)) / 25.0
    })
}

pub fn bouc_wen(input: &[f64]) -> Vec<f64> {
    let mut hysteretic = 0.0_f64;
    positions(input, STEPS, |force, Motion { position, velocity }| {
        let rate = 0.12 * velocity - 1.2 * velocity.abs() * hysteretic + 0.4 * velocity * hysteretic.abs();
        hysteretic += rate / STEPS as f64;
        0.1 * force - 0.04 * velocity - 0.12 * position - hysteretic
    })
}

/// The first mass is tied to the ground.
pub fn chain(input: &[f64]) -> Vec<Vec<f64>> {
    let mut masses = [Motion::default(); 3];
    let mut sensors = vec![Vec::new(); 3];
    for &force in input {
        for _ in 0..STEPS {
            let [a, b, c] = masses.map(|mass| mass.position);
            let tensions = [0.3 * a, 0.2 * (b - a), 0.1 * (c - b) + 0.05 * (c - b).powi(3), 0.0];
            for (k, mass) in masses.iter_mut().enumerate() {
                let push = if k == 0 { 0.2 * force } else { 0.0 };
                mass.velocity += (push + tensions[k + 1] - tensions[k] - 0.04 * mass.velocity) / STEPS as f64;
                mass.position += mass.velocity / STEPS as f64;
            }
        }
        sensors.iter_mut().zip(masses).for_each(|(sensor, mass)| sensor.push(mass.position));
    }
    sensors
}

/// The force, the joint and the sensor are each at another place.
pub fn structure(input: &[f64]) -> Vec<f64> {
    const FREQUENCIES: [f64; 6] = [0.2, 0.31, 0.47, 0.66, 0.9, 1.2];
    let shape = |place: f64| std::array::from_fn::<_, 6, _>(|mode| (place * (mode + 1) as f64).sin());
    let [drive, joint, sensor] = [0.9, 2.3, 1.4].map(shape);
    let at = |place: &[f64], modes: &[Motion]| place.iter().zip(modes).map(|(a, mode)| a * mode.position).sum::<f64>();
    let mut modes = [Motion::default(); 6];
    let next = |&force: &f64| {
        let grip = 0.01 * at(&joint, &modes).tanh();
        for (k, (mode, frequency)) in modes.iter_mut().zip(FREQUENCIES).enumerate() {
            let spring = frequency * (frequency * mode.position + 0.02 * mode.velocity);
            mode.velocity += 0.07 * frequency * drive[k] * force - joint[k] * grip - spring;
            mode.position += mode.velocity;
        }
        at(&sensor, &modes)
    };
    input.iter().map(next).collect()
}

/// The driven side of a gear, which moves only once the play is taken up.
pub fn backlash(driver: &[f64]) -> Vec<f64> {
    let mut driven = 0.0_f64;
    let next = |&driver: &f64| {
        driven = driven.clamp(driver - 0.4, driver + 0.4);
        driven
    };
    driver.iter().map(next).collect()
}
