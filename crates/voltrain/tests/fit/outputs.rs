//! Several outputs: which share states, and that each keeps its own place.

use voltrain::{Effort, Model, Record, Volterra};

use crate::systems::*;

fn fit_all(u: &[f64], outputs: &[Vec<f64>]) -> Model {
    let outputs = columns(&outputs.iter().map(Vec::as_slice).collect::<Vec<_>>());
    Volterra::new()
        .effort(Effort::Quick)
        .fit(&[Record::new(columns(&[u]).as_ref(), outputs.as_ref()).unwrap()])
        .unwrap()
}

fn errors(model: &Model, system: impl Fn(&[f64]) -> Vec<Vec<f64>>) -> Vec<f64> {
    let u = noise(2000, 99);
    let simulated = model.simulate_mean(columns(&[&u]).as_ref()).unwrap();
    system(&u).iter().enumerate().map(|(l, truth)| distance(&values(simulated.as_ref(), l), truth, 500)).collect()
}

fn measured(outputs: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    outputs.iter().zip(10..).map(|(y, seed)| noisy(y, 0.02, seed)).collect()
}

#[test]
fn unrelated_outputs_get_their_own_members_and_their_own_review() {
    let system = |u: &[f64]| vec![wiener(u), filtered(u, 0.2, &[0.95]), delayed(&wiener(u), 3)];
    let u = noise(1000, 1);
    let mut outputs = measured(system(&u));
    outputs[1][400] += 30.0;
    let model = fit_all(&u, &outputs);
    assert!(model.members().iter().all(|member| member.outputs().len() == 1), "{model}");
    assert!(errors(&model, system).iter().all(|&error| error < 0.06), "{model}");
    assert!(warns(&model, "y2 has spikes") && model.summary().warnings.len() == 1, "{model}");
    assert!(errors(&model.linear().unwrap(), system)[1] < 0.02);
}

#[test]
fn sensors_on_one_structure_share_its_modes() {
    let system = |u: &[f64]| {
        let low = filtered(u, 0.1, &[1.85, -0.95]);
        let high = filtered(u, 0.2, &[1.1, -0.93]);
        [1.0, -0.6].map(|gain| low.iter().zip(&high).map(|(low, high)| low + gain * high).collect()).to_vec()
    };
    let u = noise(1500, 2);
    let model = fit_all(&u, &measured(system(&u)));
    assert!(model.members().iter().any(|member| member.outputs() == (0..2)), "{model}");
    assert!(errors(&model, system).iter().all(|&error| error < 0.01), "{model}");
}
