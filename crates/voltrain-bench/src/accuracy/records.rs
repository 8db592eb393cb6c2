//! The public records, and how each is split. `docs/benchmarks.md` says where they come from.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use faer::{Mat, MatRef};
use voltrain::{Model, Record, Simulation, Volterra};
use voltrain_io::{ReadOptions, Rows, read_path};

/// The name of each known record, and a file that shows that it is present.
pub(super) const RECORDS: [(&str, &str); 14] = [
    ("cascaded tanks", "cascaded_tanks/dataBenchmark.mat"),
    ("Wiener-Hammerstein", "wiener_hammerstein/WienerHammerBenchmark.csv"),
    ("Silverbox", "silverbox/SNLS80mV.csv"),
    ("Silverbox arrow", "silverbox/SNLS80mV.csv"),
    ("Bouc-Wen", "bouc_wen/multisine.npz"),
    ("EMPS", "emps/DATA_EMPS.mat"),
    ("power amplifier", "power_amplifier/train_input.csv"),
    ("diode clipper", "diode_clipper/input.wav"),
    ("heat exchanger", "daisy/exchanger.csv"),
    ("pH", "daisy/pHdata.dat"),
    ("winding", "daisy/winding.dat"),
    ("glass furnace", "daisy/glassfurnace.dat"),
    ("decexp", "synthetic/decexp.mat"),
    ("simdata", "synthetic/simdata.mat"),
];

/// The rows that nonlinearbenchmark.org leaves unscored, and lets a model set its state from.
const PROTOCOL_ROWS: usize = 50;

/// A record to fit and one to score on, each as inputs and outputs.
#[derive(Debug, Clone)]
pub struct Split {
    /// What is fitted.
    pub train: [Mat<f64>; 2],
    /// What is simulated whole.
    pub test: [Mat<f64>; 2],
    /// The rows of `test` that are scored.
    pub scored: Range<usize>,
    /// The first rows of `test`, which are not scored, whose measured outputs may set the state.
    pub initial_rows: usize,
}

impl Split {
    /// Reads a known record from a data folder. Its name may be in any case.
    pub fn load(folder: &Path, name: &str) -> Result<Self> {
        let Some((name, file)) = RECORDS.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
            bail!("no record is called {name}");
        };
        let path = folder.join(file);
        let pair = |inputs, outputs| anyhow::Ok([read(&path, inputs)?, read(&path, outputs)?]);
        let files = |inputs: &str, outputs: &str, columns| {
            anyhow::Ok([read(&path.with_file_name(inputs), columns)?, read(&path.with_file_name(outputs), columns)?])
        };
        let slices = |all, train, test| {
            Self::new(rows(&all, train)?, rows(&all, test)?, PROTOCOL_ROWS).map(Self::with_initial_rows)
        };
        match name {
            "cascaded tanks" => {
                Self::new(pair("uEst", "yEst")?, pair("uVal", "yVal")?, PROTOCOL_ROWS).map(Self::with_initial_rows)
            }
            "Wiener-Hammerstein" => slices(pair("1", "2")?, 5200..105_200, 105_200..184_000),
            "Silverbox" => slices(pair("1", "2")?, 40_650..105_712, 105_712..127_400),
            "Silverbox arrow" => slices(pair("1", "2")?, 40_650..105_712, 100..40_575),
            "Bouc-Wen" => {
                Ok(Self { initial_rows: PROTOCOL_ROWS, ..Self::new(pair("u", "y")?, pair("u_test", "y_test")?, 300)? })
            }
            "EMPS" => {
                let test = path.with_file_name("DATA_EMPS_PULSES.mat");
                Self::new(pair("vir", "qm")?, [read(&test, "vir")?, read(&test, "qm")?], 20)
                    .map(Self::with_initial_rows)
            }
            "power amplifier" => {
                let part = |part| files(&format!("{part}_input.csv"), &format!("{part}_output.csv"), "1,2");
                Self::new(part("train")?, part("test")?, 50)
            }
            "diode clipper" => Self::after(rows(&files("input.wav", "output.wav", "1")?, 200_000..260_000)?, None),
            "heat exchanger" => Self::after(pair("q", "th")?, None),
            "pH" => Self::after(pair("2,3", "4")?, None),
            "winding" => Self::after(pair("1,2,3,4,5", "6,7")?, None),
            "glass furnace" => Self::after(pair("2,3,4", "5,6,7,8,9,10")?, None),
            "decexp" => Self::after(pair("u", "y")?, Some(700)),
            _ => Self::after(pair("u", "y")?, Some(1100)),
        }
    }

    fn new(train: [Mat<f64>; 2], test: [Mat<f64>; 2], scored_from: usize) -> Result<Self> {
        ensure!(scored_from < test[0].nrows(), "the test record ends before row {scored_from}");
        Ok(Self { scored: scored_from..test[0].nrows(), initial_rows: 0, train, test })
    }

    fn with_initial_rows(self) -> Self {
        Self { initial_rows: self.scored.start, ..self }
    }

    /// Fits the `head` of a record, by default 70%, and scores the rest.
    fn after(all: [Mat<f64>; 2], head: Option<usize>) -> Result<Self> {
        let head = head.unwrap_or((0.7 * all[0].nrows() as f64) as usize);
        Self::new(rows(&all, 0..head)?, all, head)
    }

    /// The training record.
    pub fn record(&self) -> Result<Record<'_>> {
        Ok(Record::new(self.train[0].as_ref(), self.train[1].as_ref())?)
    }

    /// The test record, from the state that its initial rows show.
    pub fn simulate(&self, model: &Model) -> Result<Simulation> {
        Ok(model.simulate_from(self.test[0].as_ref(), self.test[1].subrows(0, self.initial_rows))?)
    }

    /// A model of the training record.
    pub fn fit(&self, settings: &Volterra) -> Result<Model> {
        Ok(settings.fit(&[self.record()?])?)
    }
}

fn read(path: &Path, columns: &str) -> Result<Mat<f64>> {
    let table = read_path(path, &ReadOptions::default())?;
    let selection = table.select(&columns.split(',').collect::<Vec<_>>())?;
    let [signals] = table.take([&selection], Rows::ALL)?;
    Ok(MatRef::from_column_major_slice(&signals.values, signals.rows, signals.names.len()).to_owned())
}

fn rows(signals: &[Mat<f64>; 2], rows: Range<usize>) -> Result<[Mat<f64>; 2]> {
    ensure!(signals.iter().all(|signal| rows.end <= signal.nrows()), "the record ends before row {}", rows.end);
    Ok(signals.each_ref().map(|signal| signal.subrows(rows.start, rows.len()).to_owned()))
}
