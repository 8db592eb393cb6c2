//! What the fuzz targets share.

use std::sync::Once;

use voltrain::faer::{Mat, MatRef};
use voltrain::{Model, Record};
use voltrain_io::{Cells, ErrorKind, ReadOptions, Rows, read_bytes, write_csv};

/// Keeps rayon's work on the fuzzer's thread, so that coverage is repeatable.
pub fn use_one_thread() {
    static POOL: Once = Once::new();
    POOL.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
}

/// Whether `bytes` start as an HDF5 or MATLAB v7.3 file does.
pub fn is_hdf5(bytes: &[u8]) -> bool {
    let signed = |offset: &usize| bytes.get(*offset..).is_some_and(|rest| rest.starts_with(b"\x89HDF\r\n\x1a\n"));
    [0, 512, 1024].iter().any(signed) || matches!(bytes.get(124..128), Some(b"\0\x02IM" | b"\x02\0MI"))
}

/// Reads a data file. Whatever is accepted must be selectable by its own names, finite, and survive a trip through CSV.
pub fn check_data_file(bytes: &[u8], options: ReadOptions) {
    use_one_thread();
    // A low limit turns any allocation that ignores it into a failure of the run.
    let Ok(table) = read_bytes(bytes, &ReadOptions { max_values: 1 << 20, ..options }) else { return };
    // The fixtures have a soft link of this name.
    let _ = table.select(&["both_1"]);
    let summaries = table.summaries();
    for summary in summaries.iter().filter(|summary| summary.rows > 0).take(2) {
        let selection = table.select(&[&summary.name]).expect("a column's own name selects it");
        assert_eq!(selection.names(), [summary.name.as_str()]);
        let taken = table.clone().take([&selection], Rows::ALL);
        let times = table.times(&selection, Rows::ALL);
        assert!(times.is_none_or(|times| times.values.len() == summary.rows + summary.missing));
        let is_unlike = taken.as_ref().is_err_and(|error| matches!(error.kind(), ErrorKind::UnlikeSignals { .. }));
        assert!(is_unlike || taken.is_ok() == (summary.missing == 0));
        let Ok([signal]) = taken else { continue };
        assert!(signal.values.iter().all(|value| value.is_finite()));

        let mut csv = Vec::new();
        write_csv(&mut csv, &["x"], &[Cells::Numbers(&signal.values)]).unwrap();
        let again = read_bytes(&csv, &ReadOptions::default()).expect("what we write, we can read");
        assert_eq!(again.columns()[0].values(), signal.values);
    }
}

/// A model must open again once saved, and either refuse to simulate or give finite numbers.
pub fn check_model(model: &Model) {
    assert!(Model::from_bytes(&model.to_bytes().unwrap()).expect("what we save, we can open") == *model);
    let inputs = Mat::from_fn(5, model.inputs().len(), |row, input| (row + input) as f64);
    if let Ok(simulation) = model.simulate(inputs.as_ref()) {
        assert!(simulation.mean().is_all_finite() && simulation.sd().is_none_or(|sd| sd.is_all_finite()));
    }
    assert!(model.to_string().contains(" model of "));
    if model.warm_up() < 100 {
        let _ = (model.kernels().table(1), model.draw(0));
        check_in_a_loop(model, inputs.as_ref());
    }
}

/// The same holds for a prediction, a stream and a linearisation. A restored stream must go on as the saved one does.
fn check_in_a_loop(model: &Model, inputs: MatRef<'_, f64>) {
    let measured = |row, output| if row == 2 { f64::NAN } else { (row * output) as f64 };
    let outputs = Mat::from_fn(inputs.nrows(), model.outputs().len(), measured);
    if let Ok(prediction) = model.predict(Record::new(inputs, outputs.as_ref()).unwrap(), 2) {
        assert!(prediction.mean().is_all_finite() && prediction.sd().is_some_and(|sd| sd.is_all_finite()));
    }
    if let Ok(mut stream) = model.stream() {
        let mut restored = stream.clone();
        let values = |signals: MatRef<'_, f64>, row| signals.row(row).iter().copied().collect::<Vec<_>>();
        for row in 0..inputs.nrows() {
            let _ = stream.step(&values(inputs, row));
            let _ = stream.measure(&values(outputs.as_ref(), row));
        }
        restored.restore(&stream.save()).expect("what we save, we can restore");
        if let Ok((forecast, _)) = stream.forecast_with_jacobian(inputs) {
            assert!(forecast.mean().is_all_finite() && restored.forecast(inputs).unwrap().mean() == forecast.mean());
        }
    }
    if let Ok(linear) = model.linearize(None, None) {
        assert!([linear.a, linear.b, linear.c, linear.d].iter().all(|matrix| matrix.is_all_finite()));
    }
}
