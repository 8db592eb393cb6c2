//! Fitting small arbitrary records. The first bytes choose the settings, and each later byte is one value.
#![no_main]

use voltrain::faer::Mat;
use voltrain::{Effort, Method, Prior, Record, Volterra};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    voltrain_fuzz::use_one_thread();
    let Some((&[method, shape, given, sizes, unit], values)) = bytes.split_first_chunk() else { return };
    let (inputs, outputs) = (1 + usize::from(shape & 1), 1 + usize::from(shape >> 1 & 1));
    let value = |row: usize, column: usize| match values[row * (inputs + outputs) + column] {
        255 if column >= inputs => f64::NAN,
        254 => 1e12,
        byte => (f64::from(byte) - 100.0) * 10f64.powi(i32::from(unit as i8)),
    };
    let signals = Mat::from_fn((values.len() / (inputs + outputs)).min(40), inputs + outputs, value);
    let (first, second) = signals.as_ref().split_at_row(signals.nrows() / usize::from(1 + (shape >> 2 & 3)));
    let records = [first, second].map(|part| Record::new(part.subcols(0, inputs), part.subcols(inputs, outputs)));
    let records: Vec<_> = records.into_iter().flatten().collect();

    let method: Method = Method::NAMES[usize::from(method) % Method::NAMES.len()].parse().unwrap();
    let (has, size) = (|bit: u8| given >> bit & 1 == 1, |at: u8| 1 + usize::from(sizes >> at & 3));
    let mut settings = Volterra::new().method(method);
    settings.order = has(0).then(|| size(0));
    settings.memory = has(1).then(|| size(2));
    settings.ranks = has(2).then(|| vec![size(4)]);
    settings.delays = has(3).then(|| vec![size(6) as isize - 3]);
    settings.precision = has(4).then_some(2.0);
    settings.noise_variance = has(5).then_some(0.1);
    settings.prior = has(6).then_some(if has(7) { Prior::Decay } else { Prior::Tikhonov });
    settings.effort = method.searches().then_some(Effort::Quick);
    if let Ok(mut model) = settings.sweeps(2).fit(&records) {
        voltrain_fuzz::check_model(&model);
        if model.validate(&records, None).is_ok() && model.update(&records, 0.9).is_ok() {
            voltrain_fuzz::check_model(&model);
        }
    }
});
