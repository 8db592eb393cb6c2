//! Every feature of the library, on a small and a large input.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use voltrain::mvals::{LocalSolver, MinimumNorm, Ridge, Shape};
use voltrain::{FmuOptions, Method, Model, Record, ReportOptions, Sampling, Volterra, resample};

use super::files::file_workloads;
use super::floors::{band_flops, mean_flops, prediction_flops, sensitivity_flops, trains};
use super::{Job, Machine, Workload};
use crate::table::{Table, short};
use crate::{Signals, System};

/// Experiments on one system, and their default model.
struct Input {
    experiments: Vec<Signals>,
    /// For the methods of fixed structure.
    memory: usize,
    model: OnceLock<Model>,
}

/// Makes a job from an input and its default model.
type Feature = fn(Arc<Input>, Model) -> Result<Job>;

const FEATURES: &[(&str, Feature)] = &[
    ("simulate", |input, model| {
        Ok(Job::of_flops(input.rows() * mean_flops(&model), move || {
            input.each(|signals| model.simulate_mean(signals.inputs.as_ref()))
        }))
    }),
    ("simulate with bands", |input, model| {
        Ok(Job::of_flops(input.rows() * band_flops(&model), move || {
            input.each(|signals| model.simulate(signals.inputs.as_ref()))
        }))
    }),
    ("stream", |input, model| {
        let mut stream = model.stream()?;
        Ok(Job::of_flops(input.rows() * mean_flops(&model), move || {
            input.each(|signals| {
                let mut outputs = signals.outputs.clone();
                stream.process(signals.inputs.as_ref(), outputs.as_mut()).map(|()| outputs)
            })
        }))
    }),
    ("stream with measurements", |input, model| {
        let mut stream = model.stream()?;
        Ok(Job::of_flops(input.rows() * prediction_flops(&model, 0), move || {
            input.each(|signals| {
                let mut sample = vec![0.0; signals.inputs.ncols() + signals.outputs.ncols()];
                signals.inputs.row_iter().zip(signals.outputs.row_iter()).try_for_each(|(inputs, outputs)| {
                    sample.iter_mut().zip(inputs.iter().chain(outputs.iter())).for_each(|(to, from)| *to = *from);
                    let (inputs, outputs) = sample.split_at(inputs.ncols());
                    stream.step(inputs)?;
                    stream.measure(outputs).map(drop)
                })
            })
        }))
    }),
    ("predict 1 ahead", |input, model| Ok(prediction_job(input, model, 1))),
    ("predict 20 ahead", |input, model| Ok(prediction_job(input, model, 20))),
    ("forecast of 20 with Jacobian", |input, model| {
        let mut stream = model.stream()?;
        let rows = input.experiments[0].inputs.subrows(0, 20).to_owned();
        stream.step(&vec![0.0; rows.ncols()])?;
        stream.measure(&vec![0.0; model.outputs().len()])?;
        // Each row carries the derivatives by half of all inputs, on average.
        let flops = (10 * 20 * rows.ncols()) as f64 * mean_flops(&model);
        Ok(Job::of_flops(flops, move || Ok(stream.forecast_with_jacobian(rows.as_ref())?)))
    }),
    ("linearize", |_, model| {
        Ok(Job::of_bytes(model.linearize(None, None)?.to_json().len(), move || Ok(model.linearize(None, None)?)))
    }),
    ("resample by 0.3", |input, _| {
        // The filter spans 60 new samples.
        let flops = 2.0 * 60.0 * input.rows() * input.experiments[0].inputs.ncols() as f64;
        Ok(Job::of_flops(flops, move || {
            input.each(|signals| Ok(resample(signals.inputs.as_ref(), Sampling::Rate(1.0), 0.3)?))
        }))
    }),
    ("draw", |_, model| Ok(Job::of_bytes(model.to_bytes()?.len(), move || Ok(model.draw(0)?)))),
    ("order contributions", |input, model| {
        Ok(Job::of_flops(3.0 * input.rows() * mean_flops(&model), move || {
            input.each(|signals| model.order_contributions(signals.inputs.as_ref()))
        }))
    }),
    ("second kernel with bands", |_, model| {
        let bytes = 2 * size_of::<f64>() * model.kernels().table(2)?.entries() * model.outputs().len();
        Ok(Job::of_bytes(bytes, move || Ok(model.kernels().table(2)?)))
    }),
    ("validate", |input, model| {
        Ok(Job::of_flops(input.rows() * band_flops(&model), move || Ok(model.validate(&input.records()?, None)?)))
    }),
    ("report", |input, model| {
        Ok(Job::of_flops(input.rows() * band_flops(&model), move || {
            Ok(model.report(&input.records()?, &ReportOptions::default())?)
        }))
    }),
    ("update", |input, model| {
        Ok(Job::of_flops(input.rows() * band_flops(&model), move || {
            Ok(model.clone().update(&input.records()?, 1.0)?)
        }))
    }),
    ("export C", |_, model| Ok(Job::of_bytes(model.to_c("model")?.len(), move || Ok(model.to_c("model")?)))),
    ("export JSON", |_, model| Ok(Job::of_bytes(model.to_json()?.len(), move || Ok(model.to_json()?)))),
    ("export FMU", |_, model| {
        let export = move || Ok(model.to_fmu(&FmuOptions::default())?);
        Ok(Job::of_bytes(export()?.len(), export))
    }),
    ("save", |_, model| {
        let folder = tempfile::tempdir()?;
        Ok(Job::of_bytes(model.to_bytes()?.len(), move || Ok(model.save(folder.path().join("model.vtm"))?)))
    }),
    ("load", |_, model| {
        let file = tempfile::NamedTempFile::new()?;
        let bytes = model.to_bytes()?;
        std::fs::write(&file, &bytes)?;
        Ok(Job::of_bytes(bytes.len(), move || Ok(Model::load(&file)?)))
    }),
];

/// The files, the methods and what can be done with a model: first all the small ones, then the large.
pub fn feature_workloads() -> Vec<Workload> {
    let mut workloads = Vec::new();
    for (size, file_rows, system, count, rows, memory) in [
        ("small", 2000, System::Hammerstein, 1, 2000, 20),
        ("large", 2_000_000, System::Mimo { inputs: 3, outputs: 2 }, 4, 25_000, 8),
    ] {
        let experiments = (0..count).map(|seed| system.simulate(rows, 0.05, seed)).collect();
        let input = Arc::new(Input { experiments, memory, model: OnceLock::new() });
        workloads.extend(file_workloads(size, file_rows));
        for method in [Method::Mvals, Method::Mvmals, Method::Bamvals, Method::Map, Method::Auto] {
            let input = input.clone();
            workloads.push(Workload::new(format!("fit {method}/{size}"), move || input.clone().fit_job(method)));
        }
        for &(name, feature) in FEATURES {
            let input = input.clone();
            workloads.push(Workload::new(format!("{name}/{size}"), move || feature(input.clone(), input.model()?)));
        }
    }
    workloads
}

/// The rates of the machine, then each feature whose name contains `filter`, on all cores.
pub fn timings(filter: &str) -> Result<[Table; 2]> {
    let workloads = feature_workloads();
    let (small, large) = workloads.split_at(workloads.len() / 2);
    let chosen: Vec<_> = small.iter().zip(large).filter(|(small, _)| small.name.contains(filter)).collect();
    ensure!(!chosen.is_empty(), "no feature has {filter:?} in its name; docs/speed.md lists them");
    let machine = Machine::measure(0)?;
    let mut table = Table::new("feature | small, ms | over its floor | large, ms | over its floor");
    for (small, large) in chosen {
        let mut row = small.name.replace("/small", "");
        for workload in [small, large] {
            let (seconds, floor) = machine.time(workload)?;
            row += &format!(" | {} | {}×", short(1e3 * seconds), short(seconds / floor));
        }
        table.push(row);
    }
    Ok([Machine::table(&[machine]), table])
}

impl Input {
    fn rows(&self) -> f64 {
        self.experiments.iter().map(|signals| signals.inputs.nrows() as f64).sum()
    }

    fn each<T>(&self, job: impl FnMut(&Signals) -> voltrain::Result<T>) -> Result<Vec<T>> {
        Ok(self.experiments.iter().map(job).collect::<voltrain::Result<_>>()?)
    }

    fn records(&self) -> Result<Vec<Record<'_>>> {
        self.experiments
            .iter()
            .map(|signals| Ok(Record::new(signals.inputs.as_ref(), signals.outputs.as_ref())?))
            .collect()
    }

    fn model(&self) -> Result<Model> {
        if let Some(model) = self.model.get() {
            return Ok(model.clone());
        }
        let model = Volterra::new().fit(&self.records()?)?;
        Ok(self.model.get_or_init(|| model).clone())
    }

    /// The floor is the sweeps, or one step, of the members that the model keeps. All that led to them is overhead.
    fn fit_job(self: Arc<Self>, method: Method) -> Result<Job> {
        let fixed = Volterra::new().method(method).order(3).memory(self.memory).sweeps(3).tolerance(0.0);
        let (settings, solver): (_, &dyn LocalSolver) = match method {
            Method::Auto | Method::Volterra | Method::StateSpace => (Volterra::new().method(method), &Ridge::new(1.0)),
            Method::Mvals => (fixed.rank(4), &MinimumNorm),
            Method::Mvmals => (fixed.max_rank(4), &MinimumNorm),
            Method::Bamvals => (fixed.rank(4).precision(1.0).noise_variance(0.0025), &MinimumNorm),
            Method::Map => (fixed.rank(4).precision(1.0).noise_variance(0.0025), &Ridge::new(1.0)),
        };
        let model = if method == Method::Auto { self.model()? } else { settings.fit(&self.records()?)? };
        let mut flops = self.rows() * sensitivity_flops(&model);
        for (member, train) in trains(&model).map(|member| (member, member.train())) {
            let shape = Shape::new(train.leading_rank(), member.lifting().width(), train.order(), &train.ranks())?;
            flops += model.summary().sweeps.unwrap_or(1.0) * shape.sweep_cost(self.rows() as usize, solver);
        }
        Ok(Job::of_flops(flops, move || Ok(settings.fit(&self.records()?)?)))
    }
}

fn prediction_job(input: Arc<Input>, model: Model, horizon: usize) -> Job {
    Job::of_flops(input.rows() * prediction_flops(&model, horizon), move || {
        input.each(|signals| model.predict(Record::new(signals.inputs.as_ref(), signals.outputs.as_ref())?, horizon))
    })
}
