//! Every feature of the library, on a small and a large input.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, ensure};
use voltrain::bayes::Form;
use voltrain::mvals::{LocalSolver, MinimumNorm, Ridge, Shape};
use voltrain::{Member, Method, Model, Record, ReportOptions, TrainMember, Volterra};

use super::files::file_workloads;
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
    ensure!(!chosen.is_empty(), "no feature has {filter:?} in its name; docs/benchmarks.md lists them");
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

    /// The floor is the sweeps of the members that the model keeps; all that led to them counts as overhead.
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
        let mut flops = 0.0;
        for (member, train) in trains(&model).map(|member| (member, member.train())) {
            let shape = Shape::new(train.leading_rank(), member.lifting().width(), train.order(), &train.ranks())?;
            flops += model.summary().sweeps.unwrap_or(1.0) * shape.sweep_cost(self.rows() as usize, solver);
        }
        Ok(Job::of_flops(flops, move || Ok(settings.fit(&self.records()?)?)))
    }
}

fn trains(model: &Model) -> impl Iterator<Item = &TrainMember> {
    model.members().iter().filter_map(Member::as_train)
}

fn prediction_job(input: Arc<Input>, model: Model, horizon: usize) -> Job {
    Job::of_flops(input.rows() * prediction_flops(&model, horizon), move || {
        input.each(|signals| model.predict(Record::new(signals.inputs.as_ref(), signals.outputs.as_ref())?, horizon))
    })
}

fn state_spaces(model: &Model) -> impl Iterator<Item = &voltrain::statespace::Model> {
    model.members().iter().filter_map(|member| Some(member.as_state_space()?.identified().model()))
}

/// Per row: the mean, and for each state-space member its filter, the probe for the bands and so many `steps` ahead.
fn prediction_flops(model: &Model, steps: usize) -> f64 {
    let multiply_adds = |member: &voltrain::statespace::Model| {
        let states = member.states();
        let results = states + member.outputs();
        let slopes = results * (states + member.inputs()) * member.branches();
        let covariance = results * states * (states + results.div_ceil(2)) + member.outputs() * results * results;
        slopes + covariance + (1 + steps) * member.multiply_adds()
    };
    mean_flops(model) + 2.0 * state_spaces(model).map(multiply_adds).sum::<usize>() as f64
}

/// Per row: each train's projection on its basis and its cores, and a step of each state-space member.
fn mean_flops(model: &Model) -> f64 {
    let basis = |member: &TrainMember| member.lifting().basis().map_or(0, |basis| basis.nrows() * basis.ncols());
    let of_trains = trains(model).map(|member| basis(member) + member.train().parameters());
    2.0 * of_trains.chain(state_spaces(model).map(|member| member.multiply_adds())).sum::<usize>() as f64
}

/// Per row: the mean, and for each member a triangular solve or the two rotations of the Kronecker form.
fn band_flops(model: &Model) -> f64 {
    let variance = |member: &Member| {
        let outputs = member.outputs();
        let member = member.as_train()?;
        let posterior = member.posterior()?;
        let width = member.lifting().width();
        let weights: usize = posterior.cores().map(|d| member.train().core(d).size()).sum();
        let flops = match posterior.form() {
            Form::ParameterSpace => weights.pow(2),
            Form::SampleSpace => model.summary().outputs[outputs.start].rows.min(weights).pow(2),
            Form::Kronecker => 2 * (width.pow(2) + (weights / width).pow(2) + weights),
        };
        Some((outputs.len() * flops) as f64)
    };
    mean_flops(model) + model.members().iter().filter_map(variance).sum::<f64>()
}
