//! The page: its summary, a section per output, the inputs and the settings.

use std::ops::ControlFlow;

use html_escape::encode_text;
use rayon::prelude::*;

use super::bode::Bode;
use super::chart::HALF;
use super::horizons::Horizons;
use super::inside::Inside;
use super::judged::Judged;
use super::periods::Periods;
use super::signals::Timeline;
use super::{residuals, spectra};
use crate::Figure;
use crate::validation::score_cells;
use crate::{Model, Record, Result, Scores, Scoring, Validation, Warning};

/// What [`Model::report`] cannot tell from the records.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ReportOptions {
    /// The rows left out at the start of each record, as in [`Model::validate`].
    pub skip: Option<usize>,
    /// The first rows of each record whose measured outputs set the state, as in [`Model::validate_from`].
    pub initial_rows: usize,
    /// Judges predictions so many rows ahead, as in [`Model::validate_ahead`], in place of a simulation.
    pub horizon: Option<usize>,
    /// Where the records came from, such as file names, for the heading.
    pub sources: Vec<String>,
    /// Says that the model was fitted to these records. The whole training data is recognised without it.
    pub training_data: bool,
}

/// A page about a model, and the numbers in it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// A complete HTML document that loads nothing and runs no script.
    pub html: String,
    /// The validation that it shows, so that the records need not be simulated again.
    pub validation: Validation,
}

impl Model {
    /// Validates the model on `records`, and lays out the result with the kernels, the steady state and the settings.
    pub fn report(&self, records: &[Record<'_>], options: &ReportOptions) -> Result<Report> {
        self.report_observed(records, options, &|_| ControlFlow::Continue(()))
    }

    /// [`Model::report`], with an observer as in [`Model::validate_observed`].
    pub fn report_observed(
        &self,
        records: &[Record<'_>],
        options: &ReportOptions,
        observer: &dyn Fn(f64) -> ControlFlow<()>,
    ) -> Result<Report> {
        let scoring = Scoring::new(options.initial_rows, options.horizon)?;
        let whole: Vec<_> = records.iter().flat_map(Record::unbroken).collect();
        let (scored, simulations, mut validation) = self.run_and_validate(&whole, scoring, options.skip, observer)?;
        let records = &scored[..];
        validation.training_data |= options.training_data;
        let rate = self.summary.sample_rate;
        let judged = Judged { records, runs: &simulations, skip: validation.skip, horizon: options.horizon, rate };
        let timeline = Timeline::new(&judged);
        let periods = Periods::find(records, judged.skip);
        let horizons = Horizons::new(self, &judged, observer)?;
        let bode = Bode::new(self)?;
        let inside = Inside::new(self, records)?;
        let sections = validation.outputs.par_iter().enumerate().map(|(index, output)| {
            let spectra = spectra::figure(HALF, &judged, index, periods.as_ref().and_then(|periods| periods.split(index)));
            let horizons = horizons.as_ref().map(|horizons| horizons.figure(HALF, index)).unwrap_or_default();
            Ok(format!(
                "<section class=\"output\" id=\"output-{index}\"><h2><span>Output</span> {}</h2>\n{}{}{}{}{}{}</section>\n",
                encode_text(&output.name),
                timeline.output(&output.name, index),
                panels("The error by frequency and by horizon", &(spectra + &horizons)),
                panels("Residual tests and calibration", &residuals::panels(output)),
                panels("Poles and branches of the heaviest state-space member", &super::feedback::panels(self, index)?),
                panels("Bode plot, about the operating point", &bode.panels(&inside.low, index)),
                panels("Inside the model, about its operating point", &inside.panels(index)?),
            ))
        });
        let sections = sections.collect::<Result<String>>()?;
        let outputs = listed(self.outputs.iter().map(|output| &output.name));
        let title = format!("{outputs} from {}", listed(self.inputs.iter().map(|input| &input.name)));
        let html = format!(
            r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<title>{kind} of {title}</title><style>{style}</style></head><body>
<header><p class="kind">{kind} report</p><h1>{title}</h1>{data}</header>
<section>{scores}{findings}</section>
{sections}<section><h2>Inputs</h2>{inputs}</section>
<section class="whole"><h2>Model and settings</h2>{settings}</section>
<footer>{GLOSSARY} Made by voltrain {version}.</footer></body></html>
"#,
            kind = self.title(),
            style = include_str!("style.css"),
            data = data(&validation, &options.sources),
            scores = scores(&validation),
            findings = findings(self, &validation),
            inputs = timeline.inputs(self),
            settings = settings(self),
            version = env!("CARGO_PKG_VERSION"),
        );
        Ok(Report { html, validation })
    }
}

const GLOSSARY: &str = "RMSE is the root-mean-square error, in the output's units. Fit is 100% × (1 − RMSE / standard \
    deviation of the output), and NMSE is the same ratio in decibels. NLL is the mean negative log-likelihood of a \
    sample under the bands; lower is better. The linear model's band is constant, from its held-out error. Chance \
    exceeds a correlation bound, at any lag, in about one record in 100.";

/// The first few names, as HTML.
fn listed<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 6;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(encode_text).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

fn panels(heading: &str, figures: &str) -> String {
    if figures.is_empty() { String::new() } else { format!("<h3>{heading}</h3><div class=\"panels\">{figures}</div>") }
}

fn data(validation: &Validation, sources: &[String]) -> String {
    let sources = if sources.is_empty() { String::new() } else { format!("Data: <b>{}</b>. ", listed(sources.iter())) };
    let training = "<p class=\"banner\"><b>This is the training data.</b> The scores flatter the model; \
        validate it on a record that it has not seen.</p>";
    format!("<p>{sources}{}</p>{}", validation.scope(), if validation.training_data { training } else { "" })
}

fn scores(validation: &Validation) -> String {
    let cells = |scores: &Scores| score_cells(scores).map(|cell| format!("<td>{}", cell.replace('-', "−"))).concat();
    let rows = validation.outputs.iter().enumerate().map(|(index, output)| {
        let name = format!("<a href=\"#output-{index}\">{}</a>", encode_text(&output.name));
        let linear =
            output.linear.iter().map(|linear| format!("<tr class=\"linear\"><th>linear model<td>{}", cells(linear)));
        format!("<tr><th>{name}<td>{}{}{}\n", output.rows, cells(&output.scores), linear.collect::<String>())
    });
    let error = if validation.horizon.is_some() { "Prediction RMSE" } else { "RMSE" };
    let head = format!("<th>Output<th>Rows scored<th>{error}<th>Fit<th>NMSE<th>NLL<th>In 95% band");
    format!("<table class=\"scores\"><thead><tr>{head}<tbody>{}</table>", rows.collect::<String>())
}

/// The findings, the excursions and the warnings of the fit, cautions first.
fn findings(model: &Model, validation: &Validation) -> String {
    let mut items: Vec<(bool, String, String)> = Vec::new();
    for output in &validation.outputs {
        for finding in &output.findings {
            match items.iter_mut().find(|(.., text)| *text == finding.message) {
                Some((_, outputs, _)) => *outputs += &format!(", {}", output.name),
                None => items.push((finding.caution, output.name.clone(), finding.message.clone())),
            }
        }
    }
    for excursion in &validation.excursions {
        items.push((!excursion.slight, "Input range".into(), excursion.to_string()));
    }
    for warning in &model.summary.warnings {
        let routine =
            !warning.is_caution() || matches!(warning, Warning::MissingRows { .. } | Warning::RanksLowered { .. });
        items.push((!routine, "From the fit".into(), warning.to_string()));
    }
    if !model.has_bands() {
        items.push((false, "From the fit".into(), "the model has no posterior, so there are no bands".into()));
    }
    items.sort_by_key(|&(caution, ..)| !caution);
    let items = items.iter().map(|(caution, subject, text)| {
        let class = if *caution { "caution" } else { "note" };
        format!(
            "<li><span class=\"{class}\">{class}</span><p><b>{}:</b> {}.</p>\n",
            encode_text(subject),
            encode_text(text)
        )
    });
    format!("<ul class=\"findings\">{}</ul>", items.collect::<String>())
}

fn settings(model: &Model) -> String {
    let rows = model.inputs.iter().zip(model.operating_point()).map(|(input, level)| {
        format!(
            "<tr><th>{}<td>{}<td>{}<td>{}\n",
            encode_text(&input.name),
            Figure(input.min),
            Figure(input.max),
            Figure(level)
        )
    });
    format!(
        "<pre>{}\nseed {}</pre><table><thead><tr><th>Input<th>Lowest in training<th>Highest in training<th>Operating point<tbody>{}</table>\
         <p>Kernels and orders are expanded about the operating point. A steady-state curve moves one input and holds the others there; its dashed line marks that point. \
         It is an extrapolation at levels where the training input never dwelt.</p>",
        encode_text(&model.to_string()),
        model.summary.seed,
        rows.collect::<String>(),
    )
}
