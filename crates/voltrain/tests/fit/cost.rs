//! The search within a limit on multiply-adds.

use voltrain::{Effort, Error, Method, Record, Volterra};

use crate::systems::*;

fn within(most: usize) -> Volterra {
    Volterra::new().effort(Effort::Quick).max_cost(most)
}

#[test]
fn each_family_finds_a_nonlinear_model_within_the_limit() {
    let u = noise(1000, 1);
    let y = noisy(&wiener(&u), 0.02, 2);
    for (method, most) in [(Method::Auto, 25), (Method::StateSpace, 60), (Method::Volterra, 150)] {
        let model = fit(&within(most).method(method), &u, &y).unwrap();
        assert!(model.multiply_adds().unwrap() <= most);
        assert!(error(&model, wiener) < 0.3 * error(&model.linear().unwrap(), wiener), "{model}");
    }
}

#[test]
fn outputs_divide_the_limit() {
    let u = noise(600, 3);
    let y = columns(&[&noisy(&wiener(&u), 0.02, 4), &noisy(&filtered(&u, 0.2, &[0.9]), 0.02, 5)]);
    let u = columns(&[&u]);
    for settings in [within(50), within(50).states(2)] {
        let model = settings.fit(&[Record::new(u.as_ref(), y.as_ref()).unwrap()]).unwrap();
        assert!(model.multiply_adds().unwrap() <= 50 && error(&model, wiener) < 0.1, "{model}");
    }
}

#[test]
fn the_least_cost_that_a_refusal_names_is_enough() {
    let u = noise(400, 6);
    let y = noisy(&wiener(&u), 0.02, 7);
    for method in [Method::Auto, Method::StateSpace, Method::Volterra] {
        let Err(Error::OverBudget { least, .. }) = fit(&within(2).method(method), &u, &y) else { panic!("{method}") };
        assert!(least < 20 && fit(&within(least).method(method), &u, &y).is_ok(), "{method} {least}");
    }
}
