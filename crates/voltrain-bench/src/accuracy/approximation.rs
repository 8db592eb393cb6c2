//! The Kronecker covariance against the exact one.

use anyhow::{Context, Result, ensure};
use voltrain::bayes::{Form, Inference, Posterior, Prior};
use voltrain::lift::{Lifted, measured_spans};
use voltrain::mvals::Data;
use voltrain::{Method, Record, Volterra};

use super::score::quantile;
use crate::{System, Table};

const NOISE: f64 = 0.05;
const PRECISION: f64 = 10.0;

/// Quantiles of the approximate `model_sd` over the exact one, on new inputs, after fitting `samples` rows.
pub fn approximation(samples: usize) -> Result<Table> {
    let mut table = Table::new("system | one core: median | 5% to 95% | all cores: median | 5% to 95%");
    for (name, system, memory) in [
        ("two tanks", System::TwoTanks, 60),
        ("Wiener", System::Wiener, 25),
        ("Hammerstein", System::Hammerstein, 25),
        ("Wiener-Hammerstein", System::WienerHammerstein, 25),
        ("resonant", System::Resonant, 200),
        ("3 inputs, 2 outputs", System::Mimo { inputs: 3, outputs: 2 }, 12),
    ] {
        table.push(format!("{name} | {}", row(system, memory, samples).context(name)?));
    }
    Ok(table)
}

fn row(system: System, memory: usize, samples: usize) -> Result<String> {
    let train = system.simulate(samples, NOISE, 1);
    let test = system.simulate(2000, NOISE, 2);
    let records = [Record::new(train.inputs.as_ref(), train.outputs.as_ref())?];
    let settings = Volterra::new().method(Method::Map).order(3).memory(memory).rank(4);
    let model = settings.precision(PRECISION).noise_variance(NOISE * NOISE).fit(&records)?;
    let member = model.members()[0].as_train().context("the member is no train")?;
    let lifting = member.lifting();
    let scalings = model.members()[0].scalings();
    let rows = Lifted::new(lifting, &records, &measured_spans(&records, lifting.warm_up()))?.for_many_passes();
    let targets = rows.targets(&records, |output, y| scalings[output].apply(y))?;
    let data = Data::new(&rows, &targets)?;
    let unseen = Lifted::whole(lifting, test.inputs.as_ref())?;

    let compare = |infer: &dyn Fn(Inference) -> voltrain::bayes::Result<Posterior>| {
        let variances = |exact_flops: f64| {
            let posterior = infer(Inference { exact_flops, ..Inference::new((NOISE / scalings[0].scale).powi(2)) })?;
            ensure!((posterior.form() == Form::Kronecker) == (exact_flops == 0.0), "too large for an exact covariance");
            Ok(posterior.predict(&unseen)?.model_variance)
        };
        let approximate = variances(0.0)?;
        let exact = variances(f64::INFINITY)?;
        let places = (lifting.warm_up()..exact.nrows()).flat_map(|n| (0..exact.ncols()).map(move |l| (n, l)));
        let ratios: Vec<_> = places.map(|at| (approximate[at] / exact[at]).sqrt()).collect();
        let [low, median, high] = [0.05, 0.5, 0.95].map(|share| quantile(ratios.clone(), share));
        anyhow::Ok(format!("{median:.2} | {low:.2} to {high:.2}"))
    };
    let one =
        compare(&|inference| inference.of_core(member.train(), 1, &data, &Prior::Tikhonov { precision: PRECISION }))?;
    Ok(format!("{one} | {}", compare(&|inference| inference.linearised(member.train(), &data, PRECISION))?))
}
