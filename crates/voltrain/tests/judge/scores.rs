use voltrain::faer::Mat;
use voltrain::{Effort, Error, FindingKind, Method, Record, Volterra};

use crate::systems::{Data, finds, noise};

#[test]
fn scores_equal_their_definitions() {
    let (model, mut data) = (Data::echo(1000, 2, 0.0, 1).fit(4), Data::echo(500, 2, 0.0, 2));
    data.y[100..120].fill(f64::NAN);
    let output = model.validate(&[data.record()], Some(10)).unwrap().outputs.remove(0);
    let simulation = model.simulate(data.record().inputs()).unwrap();
    let mean = |of: &dyn Fn(usize) -> f64| (10..100).chain(120..500).map(of).sum::<f64>() / 470.0;
    let (error, sd) = (|n| data.y[n] - simulation.mean()[(n, 0)], |n| simulation.sd().unwrap()[(n, 0)]);
    let (square, level) = (mean(&|n| error(n) * error(n)), mean(&|n| data.y[n]));
    let ratio = square / mean(&|n| (data.y[n] - level).powi(2));
    let density = |n| (-0.5 * (error(n) / sd(n)).powi(2)).exp() / (sd(n) * std::f64::consts::TAU.sqrt());
    let scores = &output.scores;
    for (found, expected) in [
        (scores.rmse, square.sqrt()),
        (scores.bias, mean(&error)),
        (scores.fit_percent.unwrap(), 100.0 - 100.0 * ratio.sqrt()),
        (scores.nmse_db.unwrap(), 10.0 * ratio.log10()),
        (scores.nll.unwrap(), mean(&|n| -density(n).ln())),
        (scores.coverage95.unwrap(), mean(&|n| f64::from(error(n).abs() < 1.959964 * sd(n)))),
    ] {
        assert!((found - expected).abs() < 1e-10, "{found} against {expected}");
    }
    assert_eq!((output.rows, output.missing_rows), (470, 20));
    assert!(output.calibration.iter().all(|point| (point.observed - point.nominal).abs() < 0.08));
}

#[test]
fn each_record_loses_its_own_warm_up() {
    let data = [Data::echo(300, 2, 0.0, 1), Data::echo(2, 2, 0.0, 2), Data::echo(50, 2, 0.0, 3)];
    let (model, records) = (data[0].fit(4), data.each_ref().map(Data::record));
    let validation = model.validate(&records, None).unwrap();
    assert_eq!((validation.skip, validation.skipped_rows, validation.outputs[0].rows), (3, 8, 344));
    assert!(validation.to_string().contains("8 warm-up rows left out"));
    assert!(!validation.training_data && model.validate(&records[..1], Some(0)).unwrap().training_data);
    assert!(matches!(model.validate(&records, Some(usize::MAX)), Err(Error::NothingToScore { .. })));
    assert!(matches!(model.validate(&[], None), Err(Error::NothingToScore { .. })));
    assert_eq!(model.validate(&records[1..2], Some(1)).unwrap().outputs[0].rows, 1);
}

#[test]
fn a_default_model_of_two_outputs_is_scored_beside_the_linear_one() {
    let signals = |seed: u64| {
        let [a, b, e] = [0, 1, 2].map(|k| noise(800, 0.0, seed + k));
        let y = |n: usize, l| 0.05 * e[n] + if l == 0 { a[n] + b[n.saturating_sub(1)].powi(2) } else { b[n] };
        (Mat::from_fn(800, 2, |n, i| [a[n], b[n]][i]), Mat::from_fn(800, 2, y))
    };
    let ((u, y), (new_u, mut new_y)) = (signals(10), signals(20));
    let model = Volterra::new().effort(Effort::Quick).fit(&[Record::new(u.as_ref(), y.as_ref()).unwrap()]).unwrap();
    new_y.col_mut(1).fill(f64::NAN);
    let records = [Record::new(new_u.as_ref(), new_y.as_ref()).unwrap()];
    let validation = model.validate(&records, None).unwrap();
    let (first, linear) = (&validation.outputs[0], validation.outputs[0].linear.as_ref().unwrap());
    assert!(first.scores.rmse < 0.5 * linear.rmse && first.scores.nll < linear.nll, "{validation}");
    let alone = model.linear().unwrap().validate(&records, Some(validation.skip)).unwrap();
    assert_eq!(alone.outputs[0].scores.rmse, linear.rmse);
    let json = serde_json::to_value(&validation).unwrap();
    for key in ["rmse", "fit_percent", "nmse_db", "nll", "coverage95"] {
        assert!(json["outputs"][0][key].is_f64() && json["outputs"][1][key].is_null(), "{key}");
    }
    assert_eq!(json["outputs"][1]["name"], "y2");
    let one_output = Record::new(u.as_ref(), y.subcols(0, 1)).unwrap();
    assert!(matches!(model.validate(&[one_output], None), Err(Error::Data(_))));
}

#[test]
fn an_exact_model_without_bands_has_no_findings() {
    let u = noise(300, 0.0, 1);
    let data = Data { y: u.iter().map(|u| u * u).collect(), u };
    let output =
        data.judge(&Volterra::new().method(Method::Mvals).order(2).memory(1).rank(2).fit(&[data.record()]).unwrap());
    assert!(output.scores.rmse < 1e-10 && output.scores.nll.is_none() && output.scores.coverage95.is_none());
    assert!(output.findings.is_empty() && output.calibration.is_empty(), "{:?}", output.findings);
}

#[test]
fn an_offset_is_found_and_breaks_the_bands() {
    let (model, mut data) = (Data::echo(1000, 2, 0.0, 1).fit(4), Data::echo(1000, 2, 0.0, 2));
    assert!(data.judge(&model).findings.iter().all(|finding| !finding.caution));
    data.y.iter_mut().for_each(|y| *y += 0.3);
    let output = data.judge(&model);
    assert!(finds(&output, FindingKind::Offset) && finds(&output, FindingKind::NarrowBands));
}

#[test]
fn excursions_are_counted_and_slight_ones_are_calm() {
    let mut data = Data::echo(1000, 2, 0.0, 1);
    let model = data.fit(4);
    assert!(model.excursions(data.record().inputs()).is_empty());
    data.u[5] = model.inputs()[0].max + 0.25;
    let slight = model.excursions(data.record().inputs()).remove(0);
    assert!(slight.slight && slight.rows == 1 && !slight.to_string().contains("distrust"));
    data.u[6] = model.inputs()[0].min - 4.0;
    let far = model.validate(&[data.record(), data.record()], None).unwrap().excursions.remove(0);
    assert!(!far.slight && (far.excess - 4.0).abs() < 1e-12 && far.to_string().contains("4 of 2000 rows"));
}
