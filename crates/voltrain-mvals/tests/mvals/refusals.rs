//! Bad arguments get an error that names the cause.

use std::ops::ControlFlow;

use faer::Mat;
use voltrain_lift::StoredRows;
use voltrain_mvals::{Data, MinimumNorm, Ridge, Shape, Split, Sweeps, raise_order, raise_ranks, solve_core};

use crate::oracle::*;
use crate::support::{Problem, solvers, sweeps};

#[test]
fn bad_shapes() {
    assert_refused(Shape::new(1, 3, 0, &[2]), "order is 0");
    assert_refused(Shape::new(1, 3, usize::MAX, &[2]), "from 1 to");
    assert_refused(Shape::new(1, 3, 3, &[2, 0]), "rank is 0");
    assert_refused(Shape::new(1, 3, 3, &[2; 3]), "3 ranks were given for order 3");
    assert_refused(Shape::new(0, 3, 3, &[2]), "no outputs");
    let train = random_train(1, 3, 3, 3, 0);
    assert_refused(raise_order(&train, 2), "order cannot go down from 3 to 2");
    assert_refused(raise_order(&train, usize::MAX), "from 1 to");
    assert_refused(raise_ranks(&train, &[2], 0), "rank cannot go down from 3 to 2");
}

#[test]
fn a_huge_shape_is_costed_and_not_allocated() {
    let shape = Shape::new(3, 1 << 20, 64, &[usize::MAX]).unwrap();
    for solver in solvers(1.0, 8) {
        assert!(shape.bytes(usize::MAX, solver.as_ref()) > 1e18);
        assert!(shape.sweep_cost(usize::MAX, solver.as_ref()) > 1e18);
        assert!(Split::bytes(&shape, usize::MAX, solver.as_ref()) > 1e18);
    }
    assert!(shape.uniform_start(0).is_err() && shape.constant_start(0).is_err());
}

#[test]
fn bad_data() {
    let filled = |rows, value| StoredRows::from_fn(rows, 2, |_, _| value);
    assert_refused(Data::new(&filled(3, 1.0), &filled(4, 1.0)), "expected 3 rows of output but got 4");
    assert_refused(Data::new(&filled(0, 1.0), &filled(0, 1.0)), "no rows");
    assert_refused(Data::new(&filled(3, 1.0), &filled(3, 1e200)), "overflowed");
    let problem = Problem::new(Mat::full(10, 3, 1e120), Mat::ones(10, 1));
    for solver in solvers(1.0, 8) {
        let train = random_train(1, 3, 3, 2, 0);
        let fit = sweeps(1).run(train, &problem.data(), solver.as_ref(), &mut |_| ControlFlow::Continue(()));
        assert_refused(fit, "overflowed");
    }
}

#[test]
fn bad_settings() {
    let good = || random_train(1, 3, 2, 2, 0);
    let problem = Problem::of(&good(), 20, 0.1, 1);
    let run = |sweeps: Sweeps, train, ridge| {
        sweeps.run(train, &problem.data(), &Ridge::new(ridge), &mut |_| ControlFlow::Continue(()))
    };
    let split = |truncation, max_rank| Sweeps { split: Some(Split { truncation, max_rank }), ..sweeps(1) };
    assert_refused(run(Sweeps { tolerance: f64::NAN, ..sweeps(1) }, good(), 1.0), "tolerance is NaN");
    assert_refused(run(Sweeps { residual_goal: -1.0, ..sweeps(1) }, good(), 1.0), "residual goal is -1");
    assert_refused(run(Sweeps { relaxation: 2.0, ..sweeps(1) }, good(), 1.0), "relaxation is 2");
    assert_refused(run(split(Some(-1.0), 2), good(), 1.0), "truncation is -1");
    assert_refused(run(split(None, 0), good(), 1.0), "rank is 0");
    assert_refused(run(sweeps(1), good(), -1.0), "ridge weight is -1");
    assert_refused(run(sweeps(1), random_train(2, 3, 2, 2, 0), 1.0), "outputs");
    assert_refused(run(sweeps(1), random_train(1, 4, 2, 2, 0), 1.0), "features per core");
    assert_refused(solve_core(&mut good(), 2, &problem.data(), &MinimumNorm), "no core 3");
}
