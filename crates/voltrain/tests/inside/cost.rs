//! Multiply-adds per sample.

use voltrain::lift::Lifting;
use voltrain::{Error, Method, Volterra, train_multiply_adds};

use crate::feedback::with_feedback;
use crate::support::{QUIET, assorted, measured, mixture, noise, record};

#[test]
fn a_train_costs_its_filters_its_cores_and_their_products() {
    let lifting = Lifting::new(1, 30).unwrap().with_basis(noise(30, 4, 1)).unwrap();
    let expected = 1 + 30 * 4 + 5 * (3 + 9 + 3) + (3 + 9);
    assert_eq!(train_multiply_adds(&lifting, &[3, 3], false), expected);
    assert_eq!(mixture(&[(1.0, 0..1, lifting, (3, 3), (10, true))]).multiply_adds().unwrap(), expected);
    for member in QUIET.members() {
        let train = member.as_train().unwrap();
        let planned = train_multiply_adds(train.lifting(), &train.train().ranks(), train.bound().is_some());
        assert!(member.multiply_adds().unwrap() <= planned);
    }
}

#[test]
fn a_model_costs_no_more_than_its_members_apart() {
    let lifting = |features| Lifting::new(1, 30).unwrap().with_basis(noise(30, features, 1)).unwrap();
    let wide_and_linear =
        mixture(&[(0.5, 0..1, lifting(20), (1, 1), (10, true)), (0.5, 0..1, lifting(2), (3, 2), (10, true))]);
    for model in assorted().into_iter().chain(with_feedback()).chain([wide_and_linear]) {
        let apart: usize = model.members().iter().map(|member| member.multiply_adds().unwrap()).sum();
        assert!((1..=apart).contains(&model.multiply_adds().unwrap()));
    }
}

#[test]
fn a_budget_that_nothing_fits_is_refused() {
    let (u, y) = measured(200, 0.6, 1);
    let error = Volterra::new().order(1).max_cost(1).fit(&record(&u, &y)).unwrap_err();
    assert!(matches!(error, Error::OverBudget { max_cost: 1, least: 2.. }), "{error}");
    assert!(Volterra::new().max_cost(0).check().unwrap_err().is_usage());
    assert!(Volterra::new().method(Method::Mvals).order(1).memory(2).max_cost(9).check().unwrap_err().is_usage());
}
