//! `voltrain kernels`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use voltrain::faer::MatRef;
use voltrain::mvals::MAX_ORDER;
use voltrain::{Error, Kernel, Model, Tap};
use voltrain_io::{Cells, write_csv};

use crate::console::Console;
use crate::data::quoted;
use crate::describe::figure;
use crate::files::{self, Destination};
use crate::{Failure, Result, parse};

const AFTER_HELP: &str = "\
The columns are output,input1,lag1,...,inputK,lagK,mean,sd.
The kernel is symmetric, in the units of the data, and every order of its indices is listed.

Examples:
  voltrain kernels tanks.vtm --order 1 --about 3 --out h1.csv
  voltrain kernels tanks.vtm --order 3 --slice pump:5 --lags 20";

#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub struct Kernels {
    /// A model file
    model: PathBuf,

    /// Which kernel: 0 is the constant, 1 the impulse response, 2 the quadratic kernel, and so on
    #[arg(long, value_name = "K", value_parser = parse::within::<0, MAX_ORDER>, allow_hyphen_values = true)]
    order: usize,

    /// The CSV file to write [default: standard output]
    #[arg(long, value_name = "FILE.csv")]
    out: Option<PathBuf>,

    /// Expand about constant inputs at these levels, one per input [default: 0]
    #[arg(long, value_name = "LEVELS", value_delimiter = ',')]
    #[arg(value_parser = parse::number, allow_hyphen_values = true)]
    about: Option<Vec<f64>>,

    /// Only the entries whose indices are all the same
    #[arg(long, conflicts_with = "slice")]
    diagonal: bool,

    /// Fix the first indices, separated by commas; INPUT is a name or a number from 1, needless if there is only one
    #[arg(long, value_name = "[INPUT:]LAG", value_delimiter = ',', allow_hyphen_values = true)]
    slice: Vec<String>,

    /// Only the lags below N
    #[arg(long, value_name = "N", value_parser = parse::whole::<usize>, allow_hyphen_values = true)]
    lags: Option<usize>,

    /// Leave out the standard deviations, which take most of the time
    #[arg(long)]
    mean_only: bool,
}

impl Kernels {
    pub fn run(self, console: Console) -> Result {
        let out = Destination::file_or_stdout(self.out.as_deref(), &[&self.model])?.in_format("csv")?;
        let model = files::load_model(&self.model)?;
        let kernel = self.read(&model)?;
        if self.order > model.order() {
            console.note(format_args!("the model has order {}, so this kernel is zero", model.order()));
        }
        self.warn_of_extrapolation(&model, console);
        out.write(|out| write(out, &model, &kernel))
    }

    /// The kernel of the highest order is the same about any point; the lower ones are not.
    fn warn_of_extrapolation(&self, model: &Model, console: Console) {
        let levels = self.about.clone().unwrap_or_else(|| vec![0.0; model.inputs().len()]);
        let excursions = model.excursions(MatRef::from_row_major_slice(&levels, 1, levels.len()));
        if let Some(far) = excursions.iter().find(|excursion| !excursion.slight)
            && self.order < model.order()
        {
            let typical: Vec<_> = model.operating_point().into_iter().map(figure).collect();
            console.warn(format_args!(
                "this kernel is expanded about {} = {}, outside the range seen in training; for the model's operating point, pass --about {}",
                far.input,
                figure(far.range.0),
                typical.join(",")
            ));
        }
    }

    fn read(&self, model: &Model) -> Result<Kernel> {
        let mut kernels = model.kernels();
        if let Some(levels) = &self.about {
            check_levels(levels, model)?;
            kernels = kernels.about(levels)?;
        }
        if let Some(lags) = self.lags {
            let (taps, later): (Vec<Tap>, Vec<Tap>) =
                kernels.axis().iter().partition(|tap| tap.lag < 0 || tap.lag.unsigned_abs() < lags);
            if let Some(first) = later.iter().map(|tap| tap.lag).min().filter(|_| taps.is_empty()) {
                return Err(Failure::usage(format!("--lags {lags} leaves nothing: the model's first lag is {first}")));
            }
            kernels = kernels.over(&taps)?;
        }
        if self.mean_only {
            kernels = kernels.without_bands();
        }
        let fixed = self.slice.iter().map(|text| tap(text, model)).collect::<Result<Vec<_>>>()?;
        let kernel = if self.diagonal { kernels.diagonal(self.order) } else { kernels.slice(self.order, &fixed) };
        kernel.map_err(|error| match error {
            Error::KernelTooLarge { .. } => Failure::from(error).hint("use --slice, --diagonal or --lags"),
            _ => error.into(),
        })
    }
}

/// Whether `--about` gave one level for each input.
pub fn check_levels(levels: &[f64], model: &Model) -> Result {
    if levels.len() == model.inputs().len() {
        return Ok(());
    }
    Err(Failure::usage(format!("--about needs one level for each of {}", input_names(model))))
}

fn input_names(model: &Model) -> String {
    quoted(model.inputs().iter().map(|input| input.name.as_str()))
}

/// Parses `[INPUT:]LAG`.
fn tap(text: &str, model: &Model) -> Result<Tap> {
    let inputs = model.inputs();
    let (input, lag) = match text.rsplit_once(':') {
        Some((name, lag)) => {
            let numbered = || name.parse::<usize>().ok()?.checked_sub(1).filter(|&input| input < inputs.len());
            (inputs.iter().position(|input| input.name == name.trim()).or_else(numbered), lag)
        }
        None => ((inputs.len() == 1).then_some(0), text),
    };
    let first = -(model.lead() as isize);
    input.zip(parse::whole(lag).ok().filter(|&lag| lag >= first)).map(|(input, lag)| Tap { input, lag }).ok_or_else(
        || {
            let inputs = input_names(model);
            Failure::usage(format!(
                "--slice {text} is not INPUT:LAG, with a lag from {first} and one of the inputs {inputs}"
            ))
        },
    )
}

/// All entries of one output, then of the next.
fn write(out: &mut dyn Write, model: &Model, kernel: &Kernel) -> io::Result<()> {
    let mut outputs = Vec::new();
    let mut indices = vec![(Vec::new(), Vec::new()); kernel.order()];
    for output in model.outputs() {
        for entry in 0..kernel.entries() {
            outputs.push(output.name.as_str());
            for ((inputs, lags), tap) in indices.iter_mut().zip(kernel.taps(entry)) {
                inputs.push(model.inputs()[tap.input].name.as_str());
                lags.push(tap.lag as f64);
            }
        }
    }
    let stack = |values: MatRef<'_, f64>| values.col_iter().flat_map(|column| column.iter().copied()).collect();
    let (mean, sd): (Vec<f64>, Option<Vec<f64>>) = (stack(kernel.mean()), kernel.sd().map(stack));

    let mut columns = vec![("output".to_owned(), Cells::Text(&outputs))];
    for (k, (inputs, lags)) in (1..).zip(&indices) {
        columns.extend([(format!("input{k}"), Cells::Text(inputs)), (format!("lag{k}"), Cells::Numbers(lags))]);
    }
    columns.push(("mean".into(), Cells::Numbers(&mean)));
    columns.extend(sd.as_deref().map(|sd| ("sd".into(), Cells::Numbers(sd))));
    let (names, columns): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    write_csv(out, &names, &columns)
}
